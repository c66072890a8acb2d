"""Turns neonize's message events into spool entries. What can never concern the bot gets none."""

import contextlib
import re

from channels.whatsapp.child import content
from channels.whatsapp.child.content import Json
from channels.whatsapp.child.library import Proto, address, e2e, jid

_UNREADABLE_EDIT = "[WhatsApp hides the new wording from this client. Ask for it as a new message.]"


def message_entry(client: Proto, event: Proto) -> Json | None:
    if (envelope := _envelope(client, event.Info)) and (body := _body(client, event.Message)):
        return envelope | body
    return None


def unreadable_entry(client: Proto, event: Proto) -> Json | None:
    """The phone is asked for such a message again, but a view-once message never comes."""
    envelope = _envelope(client, event.Info)
    if not envelope or event.DecryptFailMode == event.DECRYPT_FAIL_HIDE:
        return None
    return envelope | {"unreadable": True}


def _envelope(client: Proto, info: Proto) -> Json | None:
    source, me = info.MessageSource, client.me
    mine = [name for name in (address(me.JID), address(me.LID)) if name]
    group = address(source.Chat) if source.Chat.Server == "g.us" else ""
    # Status updates, broadcast lists, channels, and traffic between the account's own devices.
    if info.Category == "peer" or (not group and (source.IsGroup or source.Chat.Server in ("newsletter", "bot"))):
        return None
    if source.IsFromMe:
        echo = source.Sender.Device == me.JID.Device
        if echo or not (group or _names(client, source.Chat, source.RecipientAlt)[0] in mine):
            return None
    return {
        "id": info.ID,
        "sent_at": info.Timestamp / 1000,
        "senders": mine if source.IsFromMe else _names(client, source.Sender, source.SenderAlt),
        "address": address(source.Chat),
        "name": info.Pushname,
        "from_me": source.IsFromMe,
        "group": group,
    }


def _names(client: Proto, *identities: Proto) -> list[str]:
    """One person's number, if it can be found, then their LID."""
    names = sorted(filter(None, map(address, identities)), key=lambda name: "@" in name)
    if names and names[0].endswith("@lid"):
        with contextlib.suppress(Exception):  # the sender then stays unknown, and that is logged
            names.insert(0, address(client.get_pn_from_lid(jid(names[0]))))
    return list(filter(None, names)) or ["unknown@"]


def _body(client: Proto, message: Proto) -> Json | None:
    body: Json = {"attachments": [], "quote": None, "edit_of": ""}
    body |= dict.fromkeys(("forwarded", "reaction", "mentioned", "album"), False)
    if message.HasField("reactionMessage"):
        reaction = message.reactionMessage
        quote = {"id": reaction.key.ID, "text": "", "senders": []}
        return body | {"text": reaction.text, "reaction": True, "quote": quote} if reaction.text else None
    if (secret := message.secretEncryptedMessage).secretEncType == secret.MESSAGE_EDIT:
        return body | {"text": _UNREADABLE_EDIT, "edit_of": secret.targetMessageKey.ID}
    body["album"] = message.messageContextInfo.messageAssociation.associationType == e2e.MessageAssociation.MEDIA_ALBUM
    if body["album"] and message.HasField("associatedChildMessage"):
        message = message.associatedChildMessage.message
    if message.protocolMessage.type == e2e.ProtocolMessage.MESSAGE_EDIT:
        body["edit_of"], message = message.protocolMessage.key.ID, message.protocolMessage.editedMessage
    else:
        body["attachments"] = content.attachments(message)
    context, text = content.context(message), content.text(message)
    if not (text or body["attachments"]):
        return None
    for me in (client.me.JID, client.me.LID):
        if address(me) in (address(jid(mentioned)) for mentioned in context.mentionedJID):
            body["mentioned"], text = True, re.sub(rf"@{me.User}\b ?", "", text).strip() or "@"
    if context.stanzaID:
        files = content.attachments(context.quotedMessage)
        quoted = content.text(context.quotedMessage) or " ".join(f"({file['name']})" for file in files)
        senders = _names(client, jid(context.participant))
        body["quote"] = {"id": context.stanzaID, "text": quoted, "senders": senders, "attachments": files}
    return body | {"text": text, "forwarded": context.isForwarded or context.forwardingScore > 0}
