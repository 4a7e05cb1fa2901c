import type { Backlog } from '../../api/types';
import { Empty } from '../../ui/frame';
import { BarChart, type Bar } from './bar-chart';

const AGES = { minute: '< 1 min', hour: '< 1 h', day: '< 1 day', longer: 'Older' };

export function UnknownAges({ backlog: { unknown_by_age } }: { backlog: Backlog }) {
  if (Object.keys(unknown_by_age).length === 0) return <Empty>Every outcome is known.</Empty>;
  const bars = Object.entries(AGES).map(([age, tick]): Bar => {
    const value = unknown_by_age[age] ?? 0;
    return { tick, title: `${tick}: ${value}`, parts: [{ tone: 'warn', value }] };
  });
  return <BarChart bars={bars} label={bars.map(({ title }) => title).join(', ')} />;
}
