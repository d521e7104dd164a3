<ol>
  <li>Sign in to your site's WordPress dashboard.</li>
  <li>Open <b>WooCommerce</b>, <b>Settings</b>, <b>Advanced</b>, then <b>REST API</b>, and choose <b>Add key</b>.</li>
  <li>
    Describe it as Salver. For <b>User</b>, choose a shop manager if you have one, since the key gets their rights.
  </li>
  <li>Set <b>Permissions</b> to <b>Read/Write</b>. To look orders up and never refund, leave it at <b>Read</b>.</li>
  <li>
    Choose <b>Generate API key</b>. Paste the consumer key (<code>ck_…</code>) and the consumer secret (<code>
      cs_…
    </code>) here before you leave that page: it shows them only once.
  </li>
</ol>
