// An order in the fake Shopify, whose members are named as the schema's fields. Sums are whole minor units.

export interface LineSeed {
  name: string;
  quantity: number;
  price: number;
  sku?: string;
  /** For the whole line, as is the tax. */
  discount?: number;
  tax?: number;
}

export interface OrderSeed {
  name: string;
  lines: LineSeed[];
  customer?: string;
  email?: string;
  daysOld?: number;
  /** The currency that the customer paid in. The store's own is USD. */
  currency?: 'USD' | 'EUR' | 'JPY';
  taxesIncluded?: boolean;
  shipping?: number;
  /** By default one card payment of the whole total. */
  payments?: { gateway: string; amount: number; kind?: string; status?: string }[];
  tracking?: string;
  test?: boolean;
  cancelled?: boolean;
  disputes?: { initiatedAs: string; status: string }[];
}

export interface Transaction {
  id: string;
  kind: string;
  status: string;
  gateway: string;
  amount: number;
  parent?: Transaction;
  errorCode?: string;
}

interface WantedLine {
  lineItemId: string;
  quantity: number;
}

export interface RefundInput {
  orderId: string;
  currency?: string;
  note?: string;
  notify?: boolean;
  shipping?: { fullRefund?: boolean };
  refundLineItems?: WantedLine[];
  transactions?: { orderId: string; parentId?: string; gateway: string; kind: string; amount: string }[];
}

export interface Refund {
  id: string;
  input: RefundInput;
  transactions: Transaction[];
}

export interface PageArguments {
  first?: number;
  after?: string | null;
}

let lastId = 5_000_000_000_000;
const gid = (type: string) => `gid://shopify/${type}/${++lastId}`;
const add = (amounts: number[]) => amounts.reduce((sum, amount) => sum + amount, 0);
const isPayment = (it: Transaction) => ['SALE', 'CAPTURE'].includes(it.kind) && it.status === 'SUCCESS';
const MANUAL = 'Cash on Delivery (COD)';

export function connection<Node>(all: Node[], { first, after }: PageArguments) {
  if (first === undefined || first > 250) throw new Error('you must provide one of first or last, of at most 250');
  const start = after ? Number(atob(after)) : 0;
  const nodes = all.slice(start, start + first);
  const endCursor = nodes.length > 0 ? btoa(String(start + nodes.length)) : null;
  return { nodes, pageInfo: { hasNextPage: start + first < all.length, endCursor } };
}

export class Order {
  readonly id = gid('Order');
  readonly seed: OrderSeed;
  readonly processedAt: string;
  readonly lines: (LineSeed & { id: string; refunded: number })[];
  readonly transactions: Transaction[];
  readonly refunds: Refund[] = [];
  #shippingLeft: number;

  constructor(seed: OrderSeed) {
    this.seed = seed;
    this.processedAt = new Date(Date.now() - (seed.daysOld ?? 1) * 86_400_000).toISOString().replace(/\.\d+/, '');
    this.lines = seed.lines.map((line) => ({ ...line, id: gid('LineItem'), refunded: 0 }));
    this.#shippingLeft = seed.shipping ?? 0;
    const total = add(this.lines.map((line) => this.#price(line, line.quantity).due)) + this.#shippingLeft;
    const payments = seed.payments ?? [{ gateway: 'shopify_payments', amount: total }];
    this.transactions = payments.map((it) => ({ id: gid('OrderTransaction'), kind: 'SALE', status: 'SUCCESS', ...it }));
  }

  /** The order as the schema has it. */
  view() {
    const { seed, lines } = this;
    const address = { name: seed.customer ?? 'Ann Lee', phone: '+4930123456', formatted: ['1 Elm St', '10115 Berlin'] };
    const received = add(this.transactions.filter(isPayment).map((it) => it.amount));
    const paidBack = this.transactions.filter((it) => it.kind === 'REFUND' && it.status === 'SUCCESS');
    const refunded = add(paidBack.map((it) => it.amount));
    const paidStatus = refunded === 0 ? 'PAID' : refunded < received ? 'PARTIALLY_REFUNDED' : 'REFUNDED';
    const lineItems = lines.map((line) => ({
      ...line,
      refundableQuantity: line.quantity - line.refunded,
      originalUnitPriceSet: this.#bag(line.price),
      discountAllocations: line.discount ? [{ allocatedAmountSet: this.#bag(line.discount) }] : [],
      taxLines: line.tax ? [{ priceSet: this.#bag(line.tax) }] : [],
    }));
    return {
      id: this.id,
      name: seed.name,
      processedAt: this.processedAt,
      cancelledAt: seed.cancelled ? this.processedAt : null,
      test: seed.test ?? false,
      taxesIncluded: seed.taxesIncluded ?? false,
      presentmentCurrencyCode: seed.currency ?? 'USD',
      displayFinancialStatus: received === 0 ? 'PENDING' : paidStatus,
      displayFulfillmentStatus: seed.tracking ? 'FULFILLED' : 'UNFULFILLED',
      email: seed.email,
      billingAddress: address,
      shippingAddress: address,
      totalReceivedSet: this.#bag(received),
      totalRefundedSet: this.#bag(refunded),
      totalShippingPriceSet: this.#bag(seed.shipping ?? 0),
      totalTaxSet: this.#bag(add(lines.map((line) => line.tax ?? 0))),
      totalDiscountsSet: this.#bag(add(lines.map((line) => line.discount ?? 0))),
      disputes: seed.disputes ?? [],
      fulfillments: seed.tracking
        ? [{ status: 'SUCCESS', trackingInfo: [{ company: 'DHL', number: seed.tracking }] }]
        : [],
      lineItems: (page: PageArguments) => connection(lineItems, page),
      transactions: this.transactions.map((it) => this.#transactionView(it)),
      refunds: this.refunds.map((it) => this.refundView(it)),
      suggestedRefund: (wanted: { refundLineItems?: WantedLine[]; refundShipping?: boolean }) =>
        this.#suggest(wanted.refundLineItems ?? [], wanted.refundShipping ? this.#shippingLeft : 0),
    };
  }

  refundView({ id, input, transactions }: Refund) {
    const views = transactions.map((it) => this.#transactionView(it));
    const processedAt = new Date().toISOString();
    return { id, processedAt, note: input.note, transactions: (page: PageArguments) => connection(views, page) };
  }

  /** Returns the refund, or Shopify's reason to refuse it. As in Shopify, one with no transactions moves no money. */
  refund(input: RefundInput, outcome: Partial<Transaction> = {}): Refund | string {
    if ((input.currency ?? 'USD') !== (this.seed.currency ?? 'USD')) return 'Currency must be the presentment currency';
    const wanted = (input.refundLineItems ?? []).map((it) => ({ line: this.#line(it), quantity: it.quantity }));
    if (wanted.some(({ line, quantity }) => quantity > line.quantity - line.refunded)) {
      return 'Quantity cannot refund more items than were purchased';
    }
    const transactions: Transaction[] = [];
    for (const { orderId, parentId, gateway, kind, amount: text } of input.transactions ?? []) {
      const parent = this.transactions.filter(isPayment).find((it) => it.id === parentId);
      if (!parent || parent.gateway !== gateway || orderId !== this.id) return 'Unable to find parent transaction';
      if (kind !== 'REFUND' || !(this.#unit === 1 ? /^\d+$/ : /^\d+(\.\d\d?)?$/).test(text))
        return 'Invalid transaction';
      const amount = Math.round(Number(text) * this.#unit);
      if (amount <= 0 || amount > this.#room(parent)) return 'Refund amount is greater than net payment received';
      transactions.push({ id: gid('OrderTransaction'), kind, status: 'SUCCESS', gateway, amount, parent, ...outcome });
    }
    for (const { line, quantity } of wanted) line.refunded += quantity;
    if (input.shipping?.fullRefund) this.#shippingLeft = 0;
    const refund = { id: gid('Refund'), input, transactions };
    this.transactions.push(...transactions);
    this.refunds.push(refund);
    return refund;
  }

  #suggest(wanted: WantedLine[], shipping: number) {
    const lines = wanted.map((it) => ({ id: it.lineItemId, ...this.#price(this.#line(it), it.quantity) }));
    const [due, payments] = [add(lines.map((line) => line.due)) + shipping, this.transactions.filter(isPayment)];
    let rest = due;
    const suggestedTransactions = payments.flatMap((parent) => {
      const [room, share] = [this.#room(parent), Math.min(rest, this.#room(parent))];
      rest -= share;
      const suggested = {
        parentTransaction: parent,
        amountSet: this.#bag(share),
        maximumRefundableSet: this.#bag(room),
      };
      return share > 0 ? [suggested] : [];
    });
    return {
      amountSet: this.#bag(due),
      maximumRefundableSet: this.#bag(add(payments.map((it) => this.#room(it)))),
      shipping: { amountSet: this.#bag(shipping) },
      refundLineItems: lines.map(({ id, subtotal, tax }) => ({
        lineItem: { id },
        subtotalSet: this.#bag(subtotal),
        totalTaxSet: this.#bag(tax),
      })),
      suggestedTransactions,
    };
  }

  #line({ lineItemId }: WantedLine) {
    const line = this.lines.find((it) => it.id === lineItemId);
    if (!line) throw new Error(`Invalid id: ${lineItemId}`);
    return line;
  }

  /** The subtotal and the tax are rounded apart, so their sum can be a cent off a share of the line's total. */
  #price(line: LineSeed, quantity: number) {
    const share = (whole: number) => Math.round((whole * quantity) / line.quantity);
    const [subtotal, tax] = [share(line.price * line.quantity - (line.discount ?? 0)), share(line.tax ?? 0)];
    return { subtotal, tax, due: this.seed.taxesIncluded ? subtotal : subtotal + tax };
  }

  #room(payment: Transaction): number {
    const refunds = this.transactions.filter((it) => it.parent === payment && it.status !== 'FAILURE');
    return payment.amount - add(refunds.map((it) => it.amount));
  }

  #transactionView(transaction: Transaction) {
    const isCard = transaction.gateway === 'shopify_payments';
    return {
      ...transaction,
      formattedGateway: isCard ? 'Shopify Payments' : transaction.gateway,
      accountNumber: isCard ? '•••• 4242' : '',
      manualPaymentGateway: transaction.gateway === MANUAL,
      amountSet: this.#bag(transaction.amount),
      parentTransaction: transaction.parent,
    };
  }

  get #unit(): number {
    return this.seed.currency === 'JPY' ? 1 : 100;
  }

  #bag(minorUnits: number) {
    const written = (amount: number) => (Number.isInteger(amount) ? amount.toFixed(1) : String(amount));
    const inDollars = (this.seed.currency ?? 'USD') === 'USD' ? minorUnits : Math.round(minorUnits * 1.1);
    return {
      presentmentMoney: { amount: written(minorUnits / this.#unit) },
      shopMoney: { amount: written(inDollars / 100) },
    };
  }
}
