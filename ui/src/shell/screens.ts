import Activity from '@lucide/svelte/icons/activity';
import Bot from '@lucide/svelte/icons/bot';
import ChartColumn from '@lucide/svelte/icons/chart-column';
import Images from '@lucide/svelte/icons/images';
import Inbox from '@lucide/svelte/icons/inbox';
import Package from '@lucide/svelte/icons/package';
import Plug from '@lucide/svelte/icons/plug';
import Rocket from '@lucide/svelte/icons/rocket';
import Settings from '@lucide/svelte/icons/settings';
import Wrench from '@lucide/svelte/icons/wrench';
import type { Component } from 'svelte';
import ActivityScreen from '../activity/ActivityScreen.svelte';
import AgentsScreen from '../agents/AgentsScreen.svelte';
import type { Icon } from '../components/types.ts';
import ConnectionsScreen from '../connections/ConnectionsScreen.svelte';
import GalleryScreen from '../gallery/GalleryScreen.svelte';
import InboxScreen from '../inbox/InboxScreen.svelte';
import OrdersScreen from '../orders/OrdersScreen.svelte';
import OverviewScreen from '../overview/OverviewScreen.svelte';
import SettingsScreen from '../settings/SettingsScreen.svelte';
import ToolsScreen from '../tools/ToolsScreen.svelte';
import WelcomeScreen from '../welcome/WelcomeScreen.svelte';

export interface ScreenEntry {
  id: string;
  title: string;
  icon: Icon;
  view: Component;
}

export const SCREENS: ScreenEntry[] = [
  { id: 'welcome', title: 'Get started', icon: Rocket, view: WelcomeScreen },
  { id: 'inbox', title: 'Inbox', icon: Inbox, view: InboxScreen },
  { id: 'activity', title: 'Activity', icon: Activity, view: ActivityScreen },
  { id: 'overview', title: 'Overview', icon: ChartColumn, view: OverviewScreen },
  { id: 'orders', title: 'Orders', icon: Package, view: OrdersScreen },
  { id: 'agents', title: 'Agents', icon: Bot, view: AgentsScreen },
  { id: 'gallery', title: 'Gallery', icon: Images, view: GalleryScreen },
  { id: 'tools', title: 'Tools', icon: Wrench, view: ToolsScreen },
  { id: 'connections', title: 'Connections', icon: Plug, view: ConnectionsScreen },
  { id: 'settings', title: 'Settings', icon: Settings, view: SettingsScreen },
];
