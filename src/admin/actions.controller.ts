import { applyDecorators, Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Plan } from '../idempotency/idempotent-route.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Access } from '../merchants/access.guard.js';
import { Acceptance } from '../payments/api/acceptance.js';
import { Actions } from '../payments/api/actions.js';
import { OperationReader } from '../payments/api/operation-reader.js';
import { RefundFields } from '../payments/api/requests.js';
import { ADMIN_PAYMENT, ADMIN_REFUND } from '../payments/operation-shapes.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { Problem } from '../platform/http/problem.js';
import { IsAmount, IsOneOf, IsText } from '../platform/input/fields.js';
import { IdParam } from '../platform/input/parameters.js';
import type { InputClass } from '../platform/input/parse.js';
import { Documented } from '../platform/reference/documented.js';
import { manualEntry } from '../timeline/timeline.js';
import { IsReason, ManualAction } from './manual-action.js';

class Resolve extends ManualAction {
  @IsOneOf(['completed', 'failed'])
  outcome!: 'completed' | 'failed';

  @IsAmount({ optional: true, description: 'What moved, if not the amount asked.' })
  settled_amount?: string;

  @IsText({ max: 255, optional: true })
  provider_id?: string;
}

class ManualRefund extends RefundFields {
  @IsReason()
  reason!: string;
}

function Action(
  objects: 'payments' | 'refunds',
  action: string,
  request: InputClass = ManualAction,
) {
  const status = action === 'refunds' ? 201 : 200;
  const operation = action === 'refunds' ? 'refunds.create' : `${objects}.${action}`;
  return applyDecorators(
    Post(`${objects}/:id/${action}`),
    Idempotent({ operation, request, status, resource: OperationReader, key: 'required' }),
  );
}

const RECHECK = { example: { reason: 'The provider is back.' } };

const CANCEL = {
  example: { reason: 'The merchant asked.' },
  refusals: ['not_cancelable'],
} as const;

const RESOLVE = {
  description: 'It makes one more look-up, and is refused if the rail shows otherwise.',
  example: { outcome: 'completed', reason: "It is in the provider's dashboard." },
  refusals: ['not_resolvable'],
} as const;

@ApiTags('Admin: manual actions')
@Access('operator')
@Controller('admin')
export class ActionsController {
  constructor(
    private readonly acceptance: Acceptance,
    private readonly actions: Actions,
  ) {}

  @Action('payments', 'recheck')
  @Documented('adminRecheckPayment', 'Look a payment up at its rail', {
    ...RECHECK,
    answer: ADMIN_PAYMENT,
  })
  recheck(@CurrentCall() call: Call, @IdParam('pay') id: string, @Body() body: ManualAction) {
    return this.actions.recheck(call, id, body.reason);
  }

  @Action('refunds', 'recheck')
  @Documented('adminRecheckRefund', 'Look a refund up at its rail', {
    ...RECHECK,
    answer: ADMIN_REFUND,
  })
  recheckRefund(@CurrentCall() call: Call, @IdParam('ref') id: string, @Body() body: ManualAction) {
    return this.recheck(call, id, body);
  }

  @Action('payments', 'approve')
  @Documented('adminApprovePayment', 'Approve a held payment', {
    answer: ADMIN_PAYMENT,
    example: { reason: 'The merchant confirmed it.' },
    refusals: ['not_held'],
  })
  approve(@CurrentCall() call: Call, @IdParam('pay') id: string, @Body() body: ManualAction) {
    return this.actions.command(call, id, 'approve', body.reason);
  }

  @Action('payments', 'reject')
  @Documented('adminRejectPayment', 'Reject a held payment', {
    answer: ADMIN_PAYMENT,
    example: { reason: 'The merchant did not ask for it.' },
    refusals: ['not_held'],
  })
  reject(@CurrentCall() call: Call, @IdParam('pay') id: string, @Body() body: ManualAction) {
    return this.actions.command(call, id, 'reject', body.reason);
  }

  @Action('payments', 'cancel')
  @Documented('adminCancelPayment', 'Cancel a payment', { ...CANCEL, answer: ADMIN_PAYMENT })
  cancel(@CurrentCall() call: Call, @IdParam('pay') id: string, @Body() body: ManualAction) {
    return this.actions.command(call, id, 'cancel', body.reason);
  }

  @Action('refunds', 'cancel')
  @Documented('adminCancelRefund', 'Cancel a refund', { ...CANCEL, answer: ADMIN_REFUND })
  cancelRefund(@CurrentCall() call: Call, @IdParam('ref') id: string, @Body() body: ManualAction) {
    return this.cancel(call, id, body);
  }

  @Action('payments', 'resolve', Resolve)
  @Documented('adminResolvePayment', "Attest an unknown payment's outcome", {
    ...RESOLVE,
    answer: ADMIN_PAYMENT,
  })
  async resolve(@CurrentCall() call: Call, @IdParam('pay') id: string, @Body() body: Resolve) {
    const { outcome, settled_amount, provider_id: providerId, reason } = body;
    if (outcome === 'failed' && settled_amount !== undefined) {
      throw Problem.invalid({
        field: 'settled_amount',
        detail: 'is only for the outcome completed.',
      });
    }
    const settledAmount = settled_amount === undefined ? undefined : BigInt(settled_amount);
    const plan = await this.actions.resolve(
      call,
      id,
      { outcome, settledAmount, providerId },
      reason,
    );
    return { ...plan, audit: { outcome, settled_amount, provider_id: providerId } };
  }

  @Action('refunds', 'resolve', Resolve)
  @Documented('adminResolveRefund', "Attest an unknown refund's outcome", {
    ...RESOLVE,
    answer: ADMIN_REFUND,
  })
  resolveRefund(@CurrentCall() call: Call, @IdParam('ref') id: string, @Body() body: Resolve) {
    return this.resolve(call, id, body);
  }

  @Action('payments', 'refunds', ManualRefund)
  @Documented('adminCreateRefund', 'Refund a charge', {
    answer: ADMIN_REFUND,
    example: { amount: '5000', reason: 'The buyer was overcharged.' },
    refusals: ['not_refundable', 'refund_exceeds_payment', 'duplicate_reference'],
  })
  async refund(
    @CurrentCall() call: Call,
    @IdParam('pay') id: string,
    @Body() body: ManualRefund,
  ): Promise<Plan> {
    const entry = manualEntry(call.caller, {
      action: 'refund',
      did: 'made a refund',
      reason: body.reason,
    });
    const plan = await this.acceptance.refund(call, id, body, [entry]);
    return { ...plan, audit: { payment_id: id, amount: body.amount } };
  }
}
