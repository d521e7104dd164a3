<script lang="ts">
  import Activity from '@lucide/svelte/icons/activity';
  import Download from '@lucide/svelte/icons/download';
  import SearchX from '@lucide/svelte/icons/search-x';
  import { api } from '../api/endpoints.ts';
  import { saveFile } from '../api/save-file.ts';
  import { Task } from '../api/task.svelte.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import Split from '../components/Split.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { router } from '../shell/router.svelte.ts';
  import ChainList from './ChainList.svelte';
  import ChainView from './ChainView.svelte';
  import { Feed } from './feed.svelte.ts';
  import { Filter } from './filter.svelte.ts';
  import Filters from './Filters.svelte';

  const filter = new Filter();
  const feed = new Feed(filter);
  const saving = new Task();

  const save = () => saveFile(api.downloadCalls(filter.query), 'salver-activity.csv').catch(toastFailure);

  $effect(() => {
    const first = feed.chains[0];
    if (first && router.screen === 'activity' && !router.item) router.replace(`/activity/${first.id}`);
  });
</script>

<Screen title="Activity" layout="fill">
  {#snippet actions()}
    <Button icon={Download} busy={saving.busy} onclick={() => saving.run(save)}>Export CSV</Button>
  {/snippet}
  {#snippet toolbar()}<Filters {filter} />{/snippet}
  <Loaded query={feed.latest}>
    {#if feed.chains.length}
      <Split>
        {#snippet list()}<ChainList {feed} />{/snippet}
        {#if router.item}
          {#key `${router.item} ${feed.filterKey}`}<ChainView id={router.item} {filter} />{/key}
        {/if}
      </Split>
    {:else if filter.narrows}
      <Empty icon={SearchX} title="Nothing matches">
        Search looks for every word in a call's name, arguments and result, and in a run's report.
        {#snippet actions()}<Button onclick={() => filter.clear()}>Clear the filters</Button>{/snippet}
      </Empty>
    {:else}
      <Empty icon={Activity} title="No calls yet">
        Everything that an AI app does through Salver shows here as it happens.
        {#snippet actions()}
          <Button href="#/connections">Connect an app</Button>
          <Button href="#/tools">Run a tool</Button>
        {/snippet}
      </Empty>
    {/if}
  </Loaded>
</Screen>
