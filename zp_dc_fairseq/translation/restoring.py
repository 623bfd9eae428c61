"""The stage that writes omitted pronouns into Japanese sentences, before any model reads them."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver, restore_known
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Restored, Utterance


def restore(requests: Sequence[Request], resolver: Resolver | None, codec: Codec) -> list[Request]:
    """Each request with its pronouns written in. A caller's own needs no resolver."""
    results = list(requests)
    asked = [
        i
        for i, request in enumerate(requests)
        if request.restored is None and (resolver or request.pronoun)
    ]
    utterances = [
        Utterance(r.text, [earlier.text for earlier in r.context], pronoun=r.pronoun)
        for r in (requests[i] for i in asked)
    ]
    if asked:
        codec.check()
    answers: Sequence[Restored]
    if resolver:
        answers = resolver.restore(utterances)
    else:
        answers = [restore_known(one.text, str(one.pronoun)) for one in utterances]
    for i, answer in zip(asked, answers):
        if answer.pronouns:
            # Text that was rebuilt from ids has been through the tokeniser already.
            ids = None if requests[i].ids is None else codec.source.encode(answer.text)
            results[i] = replace(requests[i], text=answer.text, ids=ids, restored=answer.pronouns)
    return results
