<ol>
  <li>Sign in to Stripe's Dashboard. To practise without real money, switch to a sandbox first.</li>
  <li>Open <b>Developers</b>, then <b>API keys</b>, and choose <b>Create restricted key</b>. Name it Salver.</li>
  <li>Set <b>Charges and Refunds</b> to <b>Write</b>. To look orders up and never refund, set it to <b>Read</b>.</li>
  <li>
    Set <b>Payment Intents</b>, <b>Checkout Sessions</b>, <b>Invoices</b> and <b>Customers</b> to <b>Read</b>. Leave all
    else at <b>None</b>.
  </li>
  <li>Choose <b>Create key</b>, copy the key, which starts with <code>rk_</code>, and paste it here.</li>
</ol>
