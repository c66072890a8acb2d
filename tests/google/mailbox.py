"""Gmail's messages and labels, behind the loopback provider, with a quota."""

from tests.connect.provider import failure

MAIL = "/gmail/v1/users/me"
QUOTA = 6000
COSTS = {"get": 20, "list": 5, "modify": 5, "batchModify": 50}


class Gmail:
    def __init__(self, api, count):
        self.labels = {f"m{number}": {"INBOX", "UNREAD"} for number in range(count)}
        self.used = 0
        api.routes[f"GET {MAIL}/messages"] = self._metered("list", self._list)
        api.routes[f"POST {MAIL}/messages/batchModify"] = self._metered("batchModify", self._modify)
        for name in self.labels:
            api.routes[f"GET {MAIL}/messages/{name}"] = self._metered("get", self._get)
            api.routes[f"POST {MAIL}/messages/{name}/modify"] = self._metered("modify", self._modify)

    def labelled(self, label):
        return {name for name, labels in self.labels.items() if label in labels}

    def _metered(self, method, handle):
        def route(seen):
            self.used += COSTS[method]
            return handle(seen) if self.used <= QUOTA else failure(429, "Quota exceeded.", **{"Retry-After": "60"})

        return route

    def _list(self, seen):
        return {"messages": [{"id": name} for name in self.labelled(seen.query["labelIds"])]}

    def _get(self, seen):
        name = seen.path.rpartition("/")[2]
        headers = [{"name": "From", "value": "Shop <news@example.com>"}, {"name": "Subject", "value": f"Offer {name}"}]
        known = {"id": name, "threadId": name, "labelIds": sorted(self.labels[name]), "internalDate": "1893456000000"}
        return known | {"payload": {"headers": headers}}

    def _modify(self, seen):
        added = set(seen.body.get("addLabelIds", ()))
        removed = set(seen.body.get("removeLabelIds", ())) | ({"INBOX"} if "TRASH" in added else set())
        for name in seen.body.get("ids") or [seen.path.split("/")[-2]]:
            self.labels[name] = (self.labels[name] | added) - removed
        return b""
