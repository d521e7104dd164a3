<!-- @component One bar for each day. Pointing at a bar names its day and value. -->
<script lang="ts">
  interface Props {
    label: string;
    days: number[];
    values: number[];
    format: (value: number) => string;
    tone: 'accent' | 'danger';
    height: number;
  }

  const dayName = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

  let { label, days, values, format, tone, height }: Props = $props();
  const most = $derived(Math.max(...values));
  const told = $derived(values.map((value, day) => `${dayName.format(days[day])}: ${format(value)}`));
</script>

<div
  role="img"
  aria-label="{label} by day. {told.filter((_, day) => values[day]).join(', ') || 'None'}"
  style:height="{height}px"
  style:--ink="var(--{tone})"
>
  {#each values as value, day (day)}
    <span title={told[day]}><i style:height={value ? `max(2px, ${(value / most) * 100}%)` : '0'}></i></span>
  {/each}
</div>

<style>
  div {
    display: flex;
    gap: 1px;
    border-bottom: 1px solid var(--line-strong);
  }
  span {
    display: flex;
    flex: 1;
    align-items: end;
  }
  span:hover {
    background: var(--hover);
  }
  i {
    flex: 1;
    border-radius: 1px 1px 0 0;
    background: var(--ink);
  }
</style>
