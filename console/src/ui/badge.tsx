import { titleOf } from '../words';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'quiet';

const TONES: Record<Tone, string[]> = {
  good: ['completed', 'healthy', 'agrees', 'active'],
  busy: ['accepted', 'processing', 'confirmed', 'running', 'approval'],
  warn: ['unknown', 'held', 'paused', 'failing', 'inconclusive', 'outcome_unknown', 'stuck'],
  bad: ['failed', 'disabled', 'differs', 'fault', 'amount_mismatch', 'connection_fault'],
  quiet: [],
};

export function toneOf(name: string): Tone {
  return (Object.keys(TONES) as Tone[]).find((tone) => TONES[tone].includes(name)) ?? 'quiet';
}

/** A status or a kind. Its colour only repeats what its word says. */
export function Badge({ name }: { name: string }) {
  return <span className={`badge ${toneOf(name)}`}>{titleOf(name)}</span>;
}
