import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A merchant's or an operator's key. The key itself is shown once and never stored. */
@Entity('api_keys')
export class ApiKey {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  /** Plain SHA-256 is enough, since a key is 256 random bits and cannot be guessed. */
  @Column('bytea') hash!: Buffer;
  @Column('text') lastFour!: string;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) revokedAt!: Date | null;
}

export function apiKeyView(key: ApiKey) {
  return {
    id: key.id,
    owner_id: key.ownerId,
    last_four: key.lastFour,
    created_at: key.createdAt,
    revoked_at: key.revokedAt,
  };
}
