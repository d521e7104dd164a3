<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import Package from '@lucide/svelte/icons/package';
  import SearchX from '@lucide/svelte/icons/search-x';
  import { untrack, type Snippet } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { saveFile } from '../api/save-file.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import { callAndReview } from '../calls/owner.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Pager from '../components/Pager.svelte';
  import SearchField from '../components/SearchField.svelte';
  import Select from '../components/Select.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { ORDER_TONES, ordersChanged } from './orders.ts';
  import OrderTable from './OrderTable.svelte';

  const STATUSES = ['', ...Object.keys(ORDER_TONES)].map((value) => ({ value, label: value || 'Any status' }));
  /** So that a shop's API is not asked for every letter. */
  const TYPING_PAUSE_MS = 300;

  interface Props {
    /** The name of the live shop that orders come from. */
    shop?: string;
    filter: { text: string; status: string };
    onchoose: (orderNo: string) => void;
    /** The buttons by which orders get here, for when there are none. */
    sources: Snippet;
  }

  let { shop, filter = $bindable(), onchoose, sources }: Props = $props();
  const isLive = $derived(shop !== undefined);
  let search = $state(untrack(() => filter.text));
  $effect(() => {
    const text = filter.text;
    const timer = setTimeout(() => (search = text), isLive ? TYPING_PAUSE_MS : 0);
    return () => clearTimeout(timer);
  });
  const status = $derived(filter.status);
  // Any other filter starts on its first page.
  let page = $derived.by(() => (void [search, status], 1));
  const found = live(() => api.listOrderDetails({ search, status, page }), ordersChanged);
  const samples = live(api.hasSampleOrders, ordersChanged);
  const exporting = new Task();

  async function save() {
    const { callId } = await callAndReview('export_orders', { search, status });
    const [file] = await api.listExportsOfCall(callId);
    if (file) await saveFile(api.downloadExport(file.id), file.name);
  }
</script>

<div class="stack list">
  <div class="row">
    <SearchField label="Search by customer, number, mail, product…" bind:value={filter.text} />
    <Select aria-label="Status" options={STATUSES} bind:value={filter.status} />
    {#if found.value?.total}
      <Button icon={Download} busy={exporting.busy} onclick={() => exporting.run(() => save().catch(toastFailure))}>
        Export CSV
      </Button>
    {/if}
  </div>
  {#if samples.value && !isLive}
    <Notice>
      Orders marked Sample are not real.
      {#snippet actions()}
        <Button onclick={() => api.removeSampleOrders().catch(toastFailure)}>Remove sample data</Button>
      {/snippet}
    </Notice>
  {/if}
  <Loaded query={found}>
    {#snippet children({ items, size, total, note })}
      {#if note}<Notice tone="waiting"><Text text={note} /></Notice>{/if}
      {#if total}
        <OrderTable
          label="Orders"
          orders={items.map(({ order }) => order)}
          balances={items.map(({ balance }) => balance)}
          {onchoose}
        />
        <Pager bind:page {size} {total} />
      {:else if search || status}
        <Empty icon={SearchX} title="No order matches">
          Try part of a name, an order number, a mail address, a phone number, a postcode, a product or a SKU.
        </Empty>
      {:else if shop !== undefined}
        <Empty icon={Package} title="No orders yet"><Text text={shop} /> lists none.</Empty>
      {:else}
        <Empty icon={Package} title="No orders yet">
          Connect Shopify, Stripe or WooCommerce, or import any shop's export as CSV, TSV or Excel. Or look around with
          five sample orders.
          {#snippet actions()}
            {@render sources()}
            <Button onclick={() => api.addSampleOrders().catch(toastFailure)}>Add sample data</Button>
          {/snippet}
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</div>

<style>
  .list {
    flex: 1;
  }
</style>
