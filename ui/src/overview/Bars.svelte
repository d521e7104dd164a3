<!-- @component One bar for each day or month. Pointing at a bar names it and its value. -->
<script lang="ts" module>
  export interface Bar {
    name: string;
    /** The value as it is written. */
    text: string;
    /** The value as it is drawn, which may be rough. */
    size: number;
  }
</script>

<script lang="ts">
  interface Props {
    label: string;
    bars: Bar[];
    tone: 'accent' | 'danger' | 'amber';
    height: number;
  }

  let { label, bars, tone, height }: Props = $props();
  const most = $derived(Math.max(...bars.map(({ size }) => size)));
  const told = ({ name, text }: Bar) => `${name}: ${text}`;
  const description = $derived(bars.filter(({ size }) => size).map(told));
</script>

<div
  role="img"
  aria-label="{label}. {description.join(', ') || 'None'}"
  style:height="{height}px"
  style:--ink="var(--{tone})"
>
  {#each bars as bar, index (index)}
    <span title={told(bar)}><i style:height={bar.size > 0 ? `max(2px, ${(bar.size / most) * 100}%)` : '0'}></i></span>
  {/each}
</div>

<style>
  div {
    display: flex;
    gap: var(--bar-gap, 1px);
    border-bottom: 1px solid var(--line-strong);
  }
  span {
    display: flex;
    flex: 1;
    align-items: end;
    justify-content: center;
  }
  span:hover {
    background: var(--hover);
  }
  i {
    flex: 1;
    max-width: 48px;
    border-radius: 1px 1px 0 0;
    background: var(--ink);
  }
</style>
