/** One promise about the stored data. */
export interface Check {
  name: string;
  promise: string;
  /**
   * Selects the `id` of whatever breaks the promise. It is one statement and so sees one snapshot,
   * which makes it safe to run beside live traffic.
   */
  sql: string;
}
