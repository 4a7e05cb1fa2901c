// How a key's row is found. The arguments are SQL too, never input.

/** The row's primary key. Its first half depends on the key alone, so that operators can search by it. */
export function digestsOf(key: string, ownerId: string, operation: string): string {
  return `digest64(${key}), digest64(${ownerId} || ' ' || ${operation} || ' ' || ${key})`;
}

/** Holds for the row `k` of a key in one scope. The digests only find it: the text decides. */
export function isRowOf(key: string, ownerId: string, operation: string): string {
  return `(k.key_digest, k.scope_digest) = (${digestsOf(key, ownerId, operation)})
    AND (k.key, k.owner_id, k.operation) = (${key}, ${ownerId}, ${operation})`;
}

/** Holds for the rows `k` of a key in every scope. */
export function hasKey(key: string): string {
  return `k.key_digest = digest64(${key}) AND k.key = ${key}`;
}
