<!-- @component How each model is opened to SSH. -->
<script lang="ts">
  import Disclosure from '../../../components/Disclosure.svelte';
  import Steps from './Steps.svelte';

  let { cableAddress }: { cableAddress: string } = $props();
</script>

{#snippet cable()}
  <li>Plug in the cable, and turn on the USB connection under Settings, Storage.</li>
{/snippet}
{#snippet command()}<code>ssh root@{cableAddress} rm-ssh-over-wlan on</code>{/snippet}

<div>
  <Disclosure label="Steps for a reMarkable 1 or 2">
    <Steps label="reMarkable 1 or 2">
      {@render cable()}
      <li>For Wi-Fi, with software after 3.20, run this in a terminal while it is plugged in: {@render command()}</li>
    </Steps>
  </Disclosure>
  <Disclosure label="Steps for a Paper Pro, Move or Pure">
    <Steps label="Paper Pro, Move or Pure">
      <li>Back up your documents. The next step erases them.</li>
      <li>Turn on developer mode under Settings, General, Software, Advanced.</li>
      {@render cable()}
      <li>For Wi-Fi, run this in a terminal while it is plugged in: {@render command()}</li>
    </Steps>
  </Disclosure>
</div>

<style>
  code {
    display: block;
    user-select: all;
  }
</style>
