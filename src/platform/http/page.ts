import type { ObjectLiteral, SelectQueryBuilder } from 'typeorm';
import { IsId, IsInteger, IsText } from '../input/fields.js';

export const DEFAULT_LIMIT = 20;

export function IsLimit(): PropertyDecorator {
  const description = `How many to return. Default ${DEFAULT_LIMIT}.`;
  return IsInteger({ min: 1, max: 100, optional: true, description });
}

export class PageQuery {
  @IsLimit()
  limit?: number;

  @IsId({ optional: true, description: 'The `next_cursor` of the page before.' })
  cursor?: string;
}

/** For a list that is read oldest first, by the numbers of its rows. */
export class SequenceQuery {
  @IsText({ max: 18, format: { pattern: /^\d+$/, hint: 'a next_cursor' }, optional: true })
  cursor?: string;
}

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

/** One page of a query, newest first by default. Ids sort by time, so the last id is the cursor. */
export async function pageOf<Entity extends ObjectLiteral & { id: string }, Item>(
  query: SelectQueryBuilder<Entity>,
  { limit = DEFAULT_LIMIT, cursor, order }: PageQuery & { order?: 'newest' | 'oldest' },
  view: (entity: Entity) => Item,
): Promise<Page<Item>> {
  const id = `${query.alias}.id`;
  const forwards = order === 'oldest';
  if (cursor !== undefined) query.andWhere(`${id} ${forwards ? '>' : '<'} :cursor`, { cursor });
  const entities = await query
    .orderBy(id, forwards ? 'ASC' : 'DESC')
    .limit(limit + 1)
    .getMany();
  const last = entities.length > limit ? entities[limit - 1] : undefined;
  return { data: entities.slice(0, limit).map(view), next_cursor: last?.id ?? null };
}

/** The filters that were given. TypeORM is set to throw on an undefined one, never to skip it. */
export function given<Filters extends object>(filters: Filters): Partial<Filters> {
  const entries = Object.entries(filters).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<Filters>;
}
