import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { OperatorRole } from '../platform/http/caller.js';

@Entity('operators')
export class Operator {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  @Column('text') role!: OperatorRole;
  @Column('timestamptz') createdAt!: Date;
}

export function operatorView({ id, name, role, createdAt }: Operator) {
  return { id, name, role, created_at: createdAt };
}
