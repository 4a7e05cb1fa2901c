import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { RailName } from '../rails/registry.js';
import type { Limits } from './limits.js';

/** A merchant's account on one rail. */
@Entity('connections')
export class Connection {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') name!: string;
  @Column('text') rail!: RailName;
  @Column('text') sealedSettings!: string;
  @Column('text', { nullable: true }) signer!: string | null;
  @Column('jsonb') limits!: Limits;
  @Column('text') timezone!: string;
  @Column('boolean') paused!: boolean;
  /** Rises with each change, so that a process can tell when its copy is out of date. */
  @Column('int') revision!: number;
  @Column('bytea') noticeHash!: Buffer;
  @Column('text') sealedNoticeToken!: string;
  @Column('timestamptz') createdAt!: Date;
}
