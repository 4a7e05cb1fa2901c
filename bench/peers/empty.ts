// A handler that does nothing, for scale.
import { Controller, Module, Post } from '@nestjs/common';
import { serve } from './serve.js';

@Controller()
class PaymentsController {
  @Post('payments')
  create() {
    return { status: 'accepted' };
  }
}

@Module({ controllers: [PaymentsController] })
class AppModule {}

await serve(AppModule);
