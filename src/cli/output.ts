export interface Output {
  json?: boolean;
}

/** Prints a command's result: as one line of JSON for a script, or else in words. */
export function report({ json }: Output, result: object, words: string): void {
  console.log(json ? JSON.stringify(result) : words);
}
