-- Rules tell a sample's refund from a real one by this fact. Stored plans had only a line on their card.
UPDATE requests SET plan_json = json_insert(plan_json, '$.plan.facts[#]', json('{"type":"sample"}'))
WHERE tool = 'create_refund_ticket' AND instr(plan_json, '"label":"Note","value":"This is a sample order."');
