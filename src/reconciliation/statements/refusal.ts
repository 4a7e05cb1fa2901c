import { Problem } from '../../platform/http/problem.js';

const MAX_QUOTED = 60;

/** A fault of the whole file, as the rest of a sentence about it. */
export function refuseFile(detail: string): Problem {
  return Problem.invalid({ field: 'file', detail });
}

export function refuseRow(row: number, detail: string): Problem {
  return Problem.invalid({ field: `row ${row}`, detail });
}

export function quoted(text: string): string {
  return `"${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED).toWellFormed()}…` : text}"`;
}
