import type { Component } from 'svelte';

/** A Lucide icon: `import Check from '@lucide/svelte/icons/check'`. */
export type Icon = Component<{ size?: number; class?: string }>;

export type Tone = 'neutral' | 'accent' | 'waiting' | 'danger' | 'success';

export interface Choice<T> {
  value: T;
  label: string;
}

export interface Column {
  label: string;
  /** Figures are set to the right. */
  numeric?: boolean;
  /** For a column of buttons: the heading is only read aloud. */
  unlabelled?: boolean;
}
