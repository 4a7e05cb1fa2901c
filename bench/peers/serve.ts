import 'reflect-metadata';
import { ValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsNumberString, IsObject, IsOptional, IsString, Length } from 'class-validator';

export class CreatePayment {
  @IsNumberString() amount: string;
  @IsString() @Length(3, 3) currency: string;
  @IsOptional() @IsString() reference?: string;
  @IsOptional() @IsString() customer?: string;
  @IsOptional() @IsObject() metadata?: object;
}

/** Stock NestJS on Express. Peers do no authentication and write no logs or metrics. */
export async function serve(module) {
  const app = await NestFactory.create(module, { logger: false });
  app.useGlobalPipes(new ValidationPipe({ whitelist: true }));
  await app.listen(0, '127.0.0.1');
  console.log(JSON.stringify({ url: await app.getUrl(), msg: 'listening' }));
}
