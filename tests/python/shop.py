"""A shop's API in FastAPI, which generates its own OpenAPI document. Tests steer it under /test."""

import asyncio
import sys
from typing import Annotated, Literal

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

KEY = "planted-shop-key"
STATES = ["paid", "shipped", "done"]

app = FastAPI(title="Kettle Shop")
orders = {
    f"SO{1000 + n}": {
        "number": f"SO{1000 + n}",
        "buyer": {"first": "Ann" if n % 10 == 0 else "伟", "last": "Lee" if n % 10 == 0 else "张"},
        "state": STATES[n % 3],
        "cents": 39900 + n,
        "refunded_cents": 0,
        "currency": "eur",
        "placed": "2026-10-27T10:00:00Z",
    }
    for n in range(250)
}
test = {"refunds": [], "requests": [], "delay": 0, "status": None, "lags": False}


def signed_in(request: Request, given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]):
    test["requests"].append(f"{request.method} {request.url.path}")
    if given.credentials != KEY:
        raise HTTPException(401, f"Unknown key {given.credentials}")
    if test["status"]:
        raise HTTPException(test["status"], "Told to fail")


api = APIRouter(prefix="/v1", dependencies=[Depends(signed_in)])


class Line(BaseModel):
    sku: str
    parts: list["Line"] = []


class Refund(BaseModel):
    reason: str = Field(description="Why the customer wants it")
    cents: int | None = Field(None, gt=0)
    lines: list[Line] = []


@api.get("/orders", operation_id="listOrders")
def list_orders(
    q: Annotated[str | None, Query(description="Part of the buyer's name")] = None,
    state: Literal["paid", "shipped", "done", "refunding"] | None = None,
    page: int = 1,
    offset: int | None = None,
    size: int = 20,
):
    """Lists orders, a page at a time. To get one by its number, use getOrder."""
    name = lambda order: " ".join(order["buyer"].values()).lower()
    found = [it for it in orders.values() if (q or "").lower() in name(it) and state in (None, it["state"])]
    start = (page - 1) * size if offset is None else offset
    return {"items": found[start : start + size], "total": len(found), "next": start + size if start + size < len(found) else None}


@api.get("/orders/{number}", operation_id="getOrder")
def get_order(number: str):
    if number not in orders:
        raise HTTPException(404, "No such order")
    return orders[number]


@api.post("/orders/{number}/refunds", operation_id="createRefund", status_code=201)
async def create_refund(number: str, refund: Refund, idempotency_key: Annotated[str | None, Header()] = None):
    """Pays an order back."""
    order = get_order(number)
    if order["state"] == "done":
        raise HTTPException(409, "The order is done")
    test["refunds"].append({"number": number, "key": idempotency_key, **refund.model_dump(exclude_unset=True)})
    if not test["lags"]:
        order["state"] = "refunding"
    await asyncio.sleep(test["delay"])
    return {"id": f"re_{len(test['refunds'])}"}


@api.get("/orders/{number}/label", operation_id="getLabel")
def get_label(number: str):
    return Response(b"%PDF-1.4\xff", media_type="application/pdf")


@api.get("/whoami", operation_id="whoAmI")
def who_am_i(authorization: Annotated[str, Header()]):
    return {"authorization": authorization}


@app.post("/test", include_in_schema=False)
def steer(change: dict):
    for number, fields in change.pop("orders", {}).items():
        orders[number].update(fields)
    test.update(change)
    return test


app.include_router(api)
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
