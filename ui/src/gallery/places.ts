// The parts of the library that it can be narrowed to.
import type { TabletDocument } from '../api/types.ts';
import type { Choice } from '../components/types.ts';

export const EVERYWHERE = 'all';

const foldersOf = ({ folder }: TabletDocument): string[] =>
  folder ? folder.split('/').map((_, depth, names) => names.slice(0, depth + 1).join('/')) : [];

export const tagsOf = ({ tags, pageTags }: TabletDocument): string[] => [...tags, ...pageTags];

export function placesOf(document: TabletDocument): Choice<string>[] {
  if (document.isTrashed) return [{ value: 'trash', label: 'Trash' }];
  return [
    { value: EVERYWHERE, label: 'All documents' },
    ...(document.isFavourite ? [{ value: 'favourites', label: 'Favourites' }] : []),
    ...foldersOf(document).map((folder) => ({ value: `folder:${folder}`, label: folder })),
    ...tagsOf(document).map((tag) => ({ value: `tag:${tag}`, label: `Tag: ${tag}` })),
  ];
}

/** Their values are so named that they sort in the order in which they are offered. */
export function allPlaces(documents: TabletDocument[]): Choice<string>[] {
  const places = [{ value: EVERYWHERE, label: 'All documents' }, ...documents.flatMap(placesOf)];
  const once = new Map(places.map((place) => [place.value, place]));
  return [...once.values()].sort((a, b) => a.value.localeCompare(b.value));
}
