<ol>
  <li>
    Sign in to your Shopify admin as the store's owner. Open <b>Settings</b>, <b>Apps</b>, <b>Develop apps</b>, and
    choose
    <b>Build apps in Dev Dashboard</b>.
  </li>
  <li>Choose <b>Create app</b>, name it Salver, and choose <b>Create</b>.</li>
  <li>
    Under <b>Access</b>, paste this into <b>Scopes</b>: <code>read_orders,write_orders</code>. To see orders that are
    over 60 days old, add <code>read_all_orders</code>, for which Shopify may have you request access. Choose
    <b>Release</b>.
  </li>
  <li>On the app's <b>Home</b> page, choose <b>Install app</b>, pick your store, and choose <b>Install</b>.</li>
  <li>On the app's <b>Settings</b> page, copy the <b>Client ID</b> and the <b>Secret</b> into this form.</li>
  <li>For the address, paste that of any page of your Shopify admin, or type your store's name at myshopify.com.</li>
</ol>
