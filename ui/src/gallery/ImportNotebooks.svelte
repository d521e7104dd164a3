<script lang="ts">
  import { messageOf } from '../api/client.ts';
  import { api } from '../api/endpoints.ts';
  import ChooseFiles from '../components/ChooseFiles.svelte';
  import { toast, toastFailure } from '../components/toasts.svelte.ts';
  import { count } from '../format/words.ts';
  import { router } from '../shell/router.svelte.ts';

  let underWay = $state(0);

  /** One bad file does not hold up the rest. */
  async function add(files: File[]) {
    const [names, problems]: [string[], string[]] = [[], []];
    underWay++;
    for (const file of files) {
      await api.importDocument({ name: file.name }, file).then(
        ({ name }) => names.push(name),
        (failure: unknown) => problems.push(messageOf(failure)),
      );
    }
    underWay--;
    if (problems.length) toastFailure(problems.join(' '));
    if (!names.length) return;
    toast(`Imported ${names.length > 1 ? count(names.length, 'document') : names.join()}.`);
    if (router.screen === 'gallery') router.go('/gallery/library');
  }
</script>

<ChooseFiles accept=".rmdoc,.rmn,.zip" multiple busy={underWay > 0} onchoose={add}>Import…</ChooseFiles>
