// The usual design: one TypeORM transaction a request, with the key, payment, timeline and outbox rows.
import { createHash, randomUUID } from 'node:crypto';
import {
  Body,
  Controller,
  Headers,
  Module,
  Post,
  UnprocessableEntityException,
} from '@nestjs/common';
import stringify from 'fast-json-stable-stringify';
import { Column, DataSource, Entity, Index, PrimaryColumn } from 'typeorm';
import { CreatePayment, serve } from './serve.js';

@Entity()
class IdempotencyKey {
  @PrimaryColumn('text') merchant: string;
  @PrimaryColumn('text') key: string;
  @Column('text') fingerprint: string;
  @Column('json') response: object;
}

@Entity()
@Index(['merchant', 'reference'], { unique: true })
class Payment {
  @PrimaryColumn('uuid') id: string;
  @Column('text') merchant: string;
  @Column('numeric') amount: string;
  @Column('text') currency: string;
  @Column('text') status: string;
  @Column('text', { nullable: true }) reference?: string;
  @Column('text', { nullable: true }) customer?: string;
  @Column('json', { nullable: true }) metadata?: object;
  @Column('timestamptz') createdAt: Date;
}

@Entity()
class TimelineEntry {
  @PrimaryColumn('uuid') id: string;
  @Index() @Column('uuid') paymentId: string;
  @Column('text') summary: string;
}

@Entity()
class OutboxRow {
  @PrimaryColumn('uuid') paymentId: string;
  @Index() @Column('timestamptz') dueAt: Date;
}

const database = await new DataSource({
  type: 'postgres',
  url: process.env.DATABASE_URL,
  poolSize: 10,
  entities: [IdempotencyKey, Payment, TimelineEntry, OutboxRow],
  synchronize: true,
}).initialize();

@Controller()
class PaymentsController {
  @Post('payments')
  create(
    @Headers('authorization') merchant: string,
    @Headers('idempotency-key') key: string,
    @Body() body: CreatePayment,
  ) {
    const fingerprint = createHash('sha256').update(stringify(body)).digest('hex');
    const payment = { id: randomUUID(), ...body, status: 'accepted', createdAt: new Date() };

    return database.transaction(async (manager) => {
      const claim = await manager
        .createQueryBuilder()
        .insert()
        .into(IdempotencyKey)
        .values({ merchant, key, fingerprint, response: payment })
        .orIgnore()
        .returning('key')
        .execute();
      if (claim.raw.length === 0) {
        const first = await manager.findOneByOrFail(IdempotencyKey, { merchant, key });
        if (first.fingerprint !== fingerprint) throw new UnprocessableEntityException();
        return first.response;
      }
      await manager.insert(Payment, { ...payment, merchant });
      await manager.insert(TimelineEntry, {
        id: randomUUID(),
        paymentId: payment.id,
        summary: 'Accepted.',
      });
      await manager.insert(OutboxRow, { paymentId: payment.id, dueAt: payment.createdAt });
      return payment;
    });
  }
}

@Module({ controllers: [PaymentsController] })
class AppModule {}

await serve(AppModule);
