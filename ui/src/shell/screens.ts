import Activity from '@lucide/svelte/icons/activity';
import Inbox from '@lucide/svelte/icons/inbox';
import Package from '@lucide/svelte/icons/package';
import Plug from '@lucide/svelte/icons/plug';
import Rocket from '@lucide/svelte/icons/rocket';
import Settings from '@lucide/svelte/icons/settings';
import Wrench from '@lucide/svelte/icons/wrench';
import type { Component } from 'svelte';
import type { Icon } from '../components/types.ts';

export interface ScreenEntry {
  id: string;
  title: string;
  icon: Icon;
  view: Component;
}

export const SCREENS: ScreenEntry[] = [];
