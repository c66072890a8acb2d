from brain.features.claims.wording.language import Language

_JUST = r"(?:(?:just|now|also|already|successfully|all|then|gone ahead and|went ahead and) ){0,2}"
_PAST = "(?<=ed|nt|et|ut|de|id|wn|ff|on|ht)"
_SURE = r"^(?:(?:ok|okay|sure|done|got it|alright|great|yes|all set)\W+)?"
_WILL = (
    r"(?:i'll|i will|i shall|i'm going to|i am going to) (?:(?:also|now|then|be sure to|make sure to|go ahead and) )?"
)
_THINGS = (
    r"(?:reminder|alarm|timer|calendar|event|meeting|appointment|reservation|booking|ticket|payment|transfer"
    r"|e-?mail|mail|message|invitation|invite|reply|draft|file|folder|document|spreadsheet|note|memo|contact|task|job"
    r"|automation|digest|setting|preference|profile|record|account|password|to-?do)s?|memory|time ?zone|inbox"
    r"|(?:your|shopping|grocery|to-?do|packing|reading) (?:\w+ )?list"
)

ENGLISH = Language(
    sign="[a-z]",
    saved=r"saved?|noted?|jot(?:ted)?|stored?|record(?:ed)?|log(?:ged)?|memori[sz]ed?|remembered|bookmark(?:ed)?"
    r"|ma[dk]e a note|taken? (?:a )?note|writ(?:e|ten) (?:\w+ )?down|wrote (?:\w+ )?down",
    sent=r"sen[dt]|e-?mail(?:ed)?|mailed|forward(?:ed)?|text(?:ed)?|messaged|replied|posted|invited?|notified"
    r"|submit(?:ted)?|transferred|paid|shared",
    deleted=r"deleted?|erased?|cancell?(?:ed)?|trash(?:ed)?|binned|unsubscribed?",
    scheduled=r"(?:re)?(?:scheduled?|book(?:ed)?)|reserved?",
    changed=r"add(?:ed)?|set|put|created?|made|updated?|changed?|moved?|renamed?|mark(?:ed)?"
    r"|archived?|paused?|resumed?|turn(?:ed)? (?:on|off)|switched|enabled|disabled|uploaded|installed|attached"
    r"|placed|ordered|purchased|bought|confirmed|completed|processed|modified|issued|registered|upgraded",
    removed=r"removed?|clear(?:ed)?|(?:cross|tick|check)ed (?:\w+ )?off",
    own=rf"i(?:'ve| have) {_JUST}VERB|i (?:was able|managed|'ve managed) to VERB",
    terse=rf"(?:{_SURE}|, |and |so )i {_JUST}VERB{_PAST}|consider (?:it|that) VERB"
    rf"|{_SURE}(?:duly )?{_JUST}VERB{_PAST}(?<!set|put)(?<!paid|made)"
    r"(?=\W*$|[,:]| (?:it|that|this|them|to|for|your|the|a|an|in|as|from|and|\w+ (?:\w+ )?(?:to|from))\b| [-—–_\d])",
    passive=rf"(?:has|have|had|\w+'s) {_JUST}been {_JUST}VERB|(?:successfully|(?:is|are) now) VERB{_PAST}"
    rf"|VERB{_PAST} successfully|{_SURE}(?:\w+ )?(?:{_THINGS}) VERB{_PAST}(?! by)",
    state=rf"(?:is|are|it's|that's|was|were) {_JUST}VERB{_PAST}|{_SURE}\w+ VERB(?<=ed)(?=\W*$| to (?:your|the) )",
    also=rf"and {_JUST}VERB{_PAST}",
    will=rf"(?:{_WILL}|let me (?:just )?)VERB",
    done=r"(?:it's |that's |it is |all |consider it )?(?:done|taken care of|sorted)|(?:you're )?all set",
    remembers=rf"{_WILL}(?:remember|keep (?:a note|that on file))",
    later=rf"{_WILL}(?:(?:remind|notify|alert|ping|nudge|wake|update|message|text) you|let you know|get back to you"
    r"|keep you (?:posted|updated|informed)|keep (?:an eye|watch|checking|watching|monitoring)|monitor"
    r"|watch (?:for|it|the)"
    r"|(?:check|report|circle) back|follow up|check (?:again|in|every|daily|\w+ (?:again|every))"
    r"|tell you (?:when|as soon|if|once)"
    r"|(?:send|give) you (?:a|an|the) (?:reminder|nudge|heads-up|notification|alert))"
    r"|you(?:'ll| will) (?:be reminded|(?:get|receive) (?:a|the|your) reminder)|(?:^|^\w+, )will remind you",
    busy=r"(?:i'm |i am |^|^\w+\W+)(?:on it(?=\W*$|,| now| [-—–])"
    r"|(?:now |still )?working on (?:it|that|this)(?=\W*$| now| for))"
    rf"|{_WILL}(?:get (?:right )?on (?:it|that)|(?:do|handle|take care of|look into|check) (?:it|that|this)(?=\W*$"
    rf"| now| right| for))"
    r"|^(?:please )?(?:give me|just|wait|hold on) (?:a|one) (?:moment|minute|sec(?:ond)?)(?=\W*$|,? (?:while|please))"
    r"|(?:i'm |i am |^)(?:sending|saving|adding|setting|scheduling|deleting) (?:it|that|this|them|your|the"
    r"|a) [^,]{0,40}now\W*$"
    r"|^one moment|let me (?:check|look (?:that|it) up|do that)(?: (?:that|it|for you|now))*\W*$",
    things=_THINGS,
    timed=r"(?:reminder|alarm|timer)s?|(?:to|in|on) (?:your|the) calendar",
    unless=r"not|no|never|nothing|none|neither|nor|\w+n't|cannot|unable|if|whether|unless|once|when|whenever|after"
    r"|before"
    r"|until|suppose|imagine|assum\w+|say|says|said|saying|wrote|writes|told|tells?|claims?|claimed|mentions?|mentioned"
    r"|reports?(?= that)|confirms|according|example|e\.g|such as|means|phrase|sentence|ensure|make sure|check that"
    r"|verify"
    r"|seems|appears|looks like|shows|may|might|wish|thought|which|who|what|how|why|where|because|since",
    not_with=r"yesterday|last (?:week|month|year|night|time)|ago|this morning|in (?:1\d|20)\d\d|note that"
    r"|noted (?:above|below|earlier|for its)"
    r"|(?:ed|sent|made|set|paid) by (?!me)\w+|as (?:i )?noted"
    r"|(?:usually|typically|often|generally|normally|automatically)"
    r"|(?:saved?|set) (?:you|aside|out|the (?:best|stage|scene))|made (?:a|an) (?:mistake|error)|not sure"
    r"|noted (?:a few|some|several|two|three) (?:issues|problems|errors)|added \d+ (?:and|to) \d+",
    waits=r"(?:if|once|when|after|as soon as|whenever) (?:you(?:'d|'re|'ve)?(?! (?:get|arrive|land|leave))"
    r"|i (?:have|get|know))"
    r"|(?:let me know|tell me|give me|send me|say|ask|confirm|share|provide|paste|answer|pick|choose)\b.* (?:and|so"
    r"|then)|otherwise"
    r"|with your (?:approval|permission)",
    again=r"already|earlier|before|still|previously|as (?:promised|planned|agreed)",
    orders=r"save|note|remember|remind|add|put|send|e-?mail|text|forward|reply|tell (?!me)\w+|schedule|book|set"
    r"|create|make"
    r"|delete|remove|cancel|clear|move|change|update|archive|mark|log|pay|^(?:yes|yeah|yep|sure|ok|okay)|go ahead|do it"
    r"|proceed",
    composes=r"translat\w+|rephrase|rewrite|reword|proofread|paraphrase|role-?play|pretend|imagine|act as|grammar"
    r"|summari[sz]e|tl;?dr|typos?|spelling|what (?:else )?can you do|who are you|shorten"
    r"|make (?:it|this|that) (?:a bit |much )?(?:shorter|longer|warmer|friendlier|simpler|clearer|sound"
    r"|(?:more|less) \w+)"
    r"|how (?:do|would|should|can) (?:i|you) (?:say|word|phrase|reply|answer)"
    r"|what (?:should|do|can) i (?:say|write|reply)"
    r"|(?:write|draft|compose|suggest|give me|tell me)(?: me| up)? (?:an?|some|two|three"
    r"|\d+)(?! (?:\w+ )?(?:(?:e-?mail|message|text) to|note|reminder))",
)
