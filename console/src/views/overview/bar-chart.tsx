import type { Tone } from '../../ui/badge';
import { countOf, sumOf } from '../../words';

export interface Bar {
  /** Said in full when the bar is pointed at. */
  title: string;
  /** Written under it, if there is room. */
  tick?: string;
  parts: { tone: Tone; value: number }[];
}

/** The least of 2, 4, 6, 8, 10, 20, 40… that is not below `value`, so that its half is whole too. */
function ceilingOf(value: number): number {
  const step = 2 * 10 ** Math.max(0, Math.ceil(Math.log10(value)) - 1);
  return Math.max(1, Math.ceil(value / step)) * step;
}

/** Stacked bars. `label` says in words what they show. */
export function BarChart({ bars, label }: { bars: Bar[]; label: string }) {
  const top = ceilingOf(Math.max(...bars.map(({ parts }) => sumOf(parts, ({ value }) => value))));
  return (
    <div className="chart" role="img" aria-label={label}>
      <div className="scale">
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{countOf(value)}</span>
        ))}
      </div>
      <div className="bars">
        {bars.map(({ title, tick, parts }, place) => (
          <div key={place} className="bar" title={title} data-tick={tick}>
            {parts
              .filter(({ value }) => value > 0)
              .map(({ tone, value }) => (
                <div key={tone} className={tone} style={{ height: `${(100 * value) / top}%` }} />
              ))}
          </div>
        ))}
      </div>
    </div>
  );
}
