// CodeMirror, set up for an agent's file.
import { acceptCompletion, autocompletion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { markdownLanguage } from '@codemirror/lang-markdown';
import { yamlFrontmatter } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { EditorState } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { AgentFinding, AgentTopic, ToolView } from '../api/types.ts';
import { completions } from './completions.ts';

interface Options {
  tools: () => ToolView[];
  topics: AgentTopic[];
  readOnly: boolean;
  onchange: (text: string) => void;
  onsave: () => void;
}

const colours = HighlightStyle.define([
  { tag: [tags.definition(tags.propertyName), tags.monospace], color: 'var(--accent-text)' },
  { tag: [tags.heading, tags.strong], fontWeight: '600' },
  { tag: [tags.comment, tags.meta, tags.processingInstruction], color: 'var(--text-muted)' },
]);

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: 'var(--size-small)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-mono)', lineHeight: '20px' },
  '&.cm-editor .cm-content': { caretColor: 'var(--text)' },
  '&.cm-editor .cm-gutters': { background: 'var(--sunken)', color: 'var(--text-muted)', borderColor: 'var(--line)' },
  '&.cm-editor .cm-tooltip': {
    maxWidth: '480px',
    border: '1px solid var(--line-strong)',
    borderRadius: 'var(--radius)',
    background: 'var(--raised)',
    boxShadow: 'var(--shadow)',
  },
  '&.cm-editor .cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-soft)', color: 'inherit' },
  '.cm-completionDetail': { color: 'var(--text-muted)', fontFamily: 'var(--font)', fontStyle: 'normal' },
});

export class Editor {
  #view: EditorView;

  constructor(parent: HTMLElement, doc: string, { tools, topics, readOnly, onchange, onsave }: Options) {
    const save = () => {
      onsave();
      return true;
    };
    const extensions = [
      lineNumbers(),
      lintGutter(),
      history(),
      highlightSpecialChars(),
      yamlFrontmatter({ content: markdownLanguage }),
      syntaxHighlighting(colours),
      autocompletion({ override: [completions(tools, topics)], icons: false }),
      keymap.of([
        { key: 'Mod-s', run: save },
        { key: 'Tab', run: acceptCompletion },
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      theme,
      EditorState.readOnly.of(readOnly),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'The agent’s file', tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onchange(state.doc.toString())),
    ];
    this.#view = new EditorView({ parent, doc, extensions });
  }

  /** Replaces only what differs, so that the cursor and the scroll position stay. */
  show(text: string): void {
    const old = this.#view.state.doc.toString();
    if (old === text) return;
    const shortest = Math.min(old.length, text.length);
    let [from, kept] = [0, 0];
    while (from < shortest && old[from] === text[from]) from++;
    while (from + kept < shortest && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    this.#view.dispatch({ changes: { from, to: old.length - kept, insert: text.slice(from, text.length - kept) } });
  }

  mark(findings: AgentFinding[]): void {
    const diagnostics = findings.map(({ line, severity, message }) => {
      const { from, to, text } = this.#line(line);
      return {
        from: from + text.length - text.trimStart().length,
        to,
        message,
        severity: severity === 'hint' ? ('info' as const) : severity,
      };
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  goTo(line: number): void {
    this.#view.dispatch({ selection: { anchor: this.#line(line).to }, scrollIntoView: true });
    this.#view.focus();
  }

  destroy(): void {
    this.#view.destroy();
  }

  #line(number: number) {
    const { doc } = this.#view.state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }
}
