/** What a text means under each convention that can read it. */
export type Readings<Name extends string> = Partial<Record<Name, string>>;

/**
 * The way in which a file writes its dates, or its amounts. `13/01/2027` anywhere in a file shows
 * how to read its `01/02/2027`. Nothing is guessed: with no such evidence, both readings remain.
 */
export class Convention<Name extends string> {
  private possible: readonly Name[];

  constructor(
    private readonly all: readonly Name[],
    private readonly stated: Name | undefined,
  ) {
    this.possible = all;
  }

  learn(readings: Readings<Name>): void {
    if (this.all.every((name) => readings[name] === undefined)) return;
    this.possible = this.possible.filter((name) => readings[name] !== undefined);
  }

  /** The different things that a text could mean in this file. `usual` settles a tie. */
  meanings(readings: Readings<Name>, usual?: Name): string[] {
    const under = (names: readonly Name[]) => [
      ...new Set(names.flatMap((name) => readings[name] ?? [])),
    ];
    if (this.stated) return under([this.stated]);
    // A file that mixes conventions shows nothing about any one value.
    if (this.possible.length === 0) return under(this.all);
    return under(usual && this.possible.includes(usual) ? [usual] : this.possible);
  }
}
