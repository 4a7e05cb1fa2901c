import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('merchants')
export class Merchant {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  @Column('timestamptz') createdAt!: Date;
}

export function merchantView({ id, name, createdAt }: Merchant) {
  return { id, name, created_at: createdAt };
}
