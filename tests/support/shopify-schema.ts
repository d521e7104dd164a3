// Shopify's own published schema, and what a query costs by its documented rules.
import { test } from '@playwright/test';
import {
  buildClientSchema,
  getArgumentValues,
  getNamedType,
  isObjectType,
  Kind,
  type DocumentNode,
  type GraphQLObjectType,
  type GraphQLSchema,
  type IntrospectionQuery,
  type SelectionSetNode,
} from 'graphql';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { installOnce } from './install.ts';
import { repository, targetFolder } from './programs.ts';

export const VERSION = '2026-10';

interface Loaded {
  schema: GraphQLSchema;
  /** The fields that the schema marks as protected customer data, such as `Order.email`. */
  protectedFields: Set<string>;
}

interface Marked {
  data: { __schema: { types: { name: string; fields: { name: string; isProtected: boolean }[] | null }[] } };
}

let loaded: Loaded | undefined;

/** Only the package's archive is fetched, once, and nothing in it is run. */
export function loadSchema(): Loaded {
  if (loaded) return loaded;
  test.setTimeout(300_000);
  const [folder, pins] = [join(targetFolder(), 'shopify-schema'), join(repository, 'tests/support/shopify-schema.txt')];
  const name = readFileSync(pins, 'utf8').trim();
  const file = `package/dist/data/admin_${VERSION}.json.gz`;
  mkdirSync(folder, { recursive: true });
  installOnce(folder, pins, [
    ['npm', 'pack', name, '--silent', '--pack-destination', folder],
    ['tar', '-xzf', join(folder, `${name.slice(1).replace(/[/@]/g, '-')}.tgz`), '-C', folder, file],
  ]);
  const json: unknown = JSON.parse(gunzipSync(readFileSync(join(folder, file))).toString());
  const marked = (json as Marked).data.__schema.types.flatMap(({ name, fields }) =>
    (fields ?? []).filter((field) => field.isProtected).map((field) => `${name}.${field.name}`),
  );
  loaded = { schema: buildClientSchema((json as { data: IntrospectionQuery }).data), protectedFields: new Set(marked) };
  return loaded;
}

/** A scalar is free, an object costs 1, a mutation 10, and a connection 2 and its nodes `times(first)` over. */
export function requestedCost(
  document: DocumentNode,
  selections: SelectionSetNode,
  parent: GraphQLObjectType,
  variables: Record<string, unknown>,
  times: (first: number) => number,
): number {
  const inner = (set: SelectionSetNode, type: GraphQLObjectType) =>
    requestedCost(document, set, type, variables, times);
  const costs = selections.selections.map((selection) => {
    if (selection.kind === Kind.INLINE_FRAGMENT) return inner(selection.selectionSet, parent);
    if (selection.kind === Kind.FRAGMENT_SPREAD) {
      const fragments = document.definitions.filter((it) => it.kind === Kind.FRAGMENT_DEFINITION);
      const fragment = fragments.find((it) => it.name.value === selection.name.value);
      return fragment ? inner(fragment.selectionSet, parent) : 0;
    }
    const field = parent.getFields()[selection.name.value];
    const type = getNamedType(field?.type);
    if (!field || !selection.selectionSet || !isObjectType(type) || type.name === 'PageInfo') return 0;
    const children = inner(selection.selectionSet, type);
    if (!type.name.endsWith('Connection')) return (parent.name === 'Mutation' ? 10 : 1) + children;
    return 2 + times(Number(getArgumentValues(field, selection, variables).first)) * children;
  });
  return costs.reduce((sum, cost) => sum + cost, 0);
}
