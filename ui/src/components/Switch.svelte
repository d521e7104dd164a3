<!-- @component Shows `on` and asks for a change, so it never shows a state that was not saved. -->
<script lang="ts">
  interface Props {
    label: string;
    on: boolean;
    disabled?: boolean;
    onchange: (on: boolean) => void;
  }

  let { label, on, disabled, onchange }: Props = $props();
</script>

<button type="button" role="switch" aria-checked={on} aria-label={label} {disabled} onclick={() => onchange(!on)}>
</button>

<style>
  button {
    flex: none;
    width: 32px;
    height: 18px;
    padding: 2px;
    border-radius: 9px;
    background: var(--line-strong);
    transition: background 0.12s;
  }
  button::before {
    display: block;
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: var(--on-accent);
    content: '';
    transition: transform 0.12s;
  }
  [aria-checked='true'] {
    background: var(--accent);
  }
  [aria-checked='true']::before {
    transform: translateX(14px);
  }
  button:disabled {
    opacity: 0.5;
  }
</style>
