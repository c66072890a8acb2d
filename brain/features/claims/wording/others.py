"""The commonest wordings only: what was done in so many words, and promises to remind."""

from brain.features.claims.wording.language import Language

SPANISH = Language(
    sign=r"[ñ¡]|\b(?:he|ha|te|lo|el|listo|hecho)\b|ado\b|é\b",
    saved="(?:guard|anot|apunt)(?:ad[oa]s?|é)|añad(?:id[oa]s?|í)|agregad[oa]s?|agregué",
    sent="(?:envi|mand|reenvi)(?:ad[oa]s?|é)",
    deleted="(?:elimin|borr|cancel)(?:ad[oa]s?|é)",
    scheduled="(?:program|agend|reserv)(?:ad[oa]s?|é)",
    changed="(?:cre|configur|actualiz|cambi)(?:ad[oa]s?|é)|puesto",
    own="he VERB",
    terse=r"VERB(?<=[éí])|^(?:\w+[,:] )?VERB(?=\W*$|[,:])",
    passive=r"(?:han? sido|se han?|está|queda|quedó) VERB|^(?:recordatorio|correo|mensaje|evento) VERB",
    done="hecho|listo",
    remembers="lo recordaré",
    later="(?:te|le) (?:lo )?(?:recordaré|avisaré|aviso|notificaré|mantendré)",
    things="(?:recordatorio|alarma|calendario|evento|cita|reserva|correo|mensaje|archivo|nota|lista|tarea)s?|reunión",
    timed="recordatorio|alarma|calendario",
    unless="no|nunca|nada|ningún|si|cuando|dice|dijo|según|ejemplo",
    waits="si quieres|si me|dime|cuando me",
    again="ya|antes",
    orders=r"guarda\w*|anota\w*|apunta\w*|recu[eé]rda\w*|añade|agrega|env[ií]a\w*|manda|borra|elimina|cancela"
    r"|programa|pon|^sí",
    composes="traduce|escribe|redacta|corrige|imagina",
)

PORTUGUESE = Language(
    sign=r"[ãõç]|\b(?:foi|vou|feito|pronto|salvo)\b|ei\b|ado\b",
    saved="salv(?:ei|[oa]s?)|(?:guard|anot|adicion)(?:ei|ad[oa]s?)",
    sent="(?:envi|mand|encaminh)(?:ei|ad[oa]s?)",
    deleted="apaguei|excluí|removi|cancelei|(?:apagad|excluíd|removid|cancelad)[oa]s?",
    scheduled="(?:agend|program|reserv)(?:ei|ad[oa]s?)|marquei",
    changed="(?:cri|configur|atualiz|alter)(?:ei|ad[oa]s?)|defini(?:d[oa])?",
    own="já VERB(?<=[ií])",
    terse=r"VERB(?<=[ií])|^(?:\w+[,:] )?VERB(?=\W*$|[,:])",
    passive="(?:foi|foram|está) VERB|^(?:lembrete|e-?mail|mensagem|evento) VERB",
    done="feito|pronto",
    remembers="vou (?:me )?lembrar disso",
    later="vou (?:te|lhe) (?:lembrar|avisar)|vou (?:lembr|avis)(?:ar você|á-l[oa]|ar-te)|te (?:aviso|lembro)|avisarei"
    "|lembrarei você",
    things="(?:lembrete|alarme|calendário|agenda|evento|reserva|e-?mail|arquivo|nota|lista|tarefa)s?|mensagem|reunião",
    timed="lembrete|alarme|calendário|agenda",
    unless="não|nunca|nada|nenhum|se|quando|diz|disse|segundo|exemplo",
    waits="se quiser|se você|me diga",
    again="já|antes",
    orders="salv[ae]|guard[ae]|anot[ae]|lembr[ae]|adicion[ae]|envi[ae]|mand[ae]|apaga|apague|cancel[ae]|agend[ae]|^sim",
    composes="traduza?|escrev[ae]|redija|corrija|imagine",
)

FRENCH = Language(
    sign=r"[éè]|\b(?:je|j'ai|c'est)\b",
    saved="(?:enregistr|sauvegard|not|mémoris)ée?s?",
    sent="(?:envoy|transfér)ée?s?",
    deleted="(?:supprim|effac|annul)ée?s?",
    scheduled="(?:programm|planifi|réserv)ée?s?",
    changed="(?:ajout|cré|modifi|déplac|régl)ée?s?|mise? à jour",
    removed="retirée?s?",
    own="(?:j'ai|je (?:l'|les |vous |lui |t')ai) (?:bien |déjà )?VERB",
    terse=r"^(?:c'est |bien )*VERB(?=\W*$|[,:])|c'est (?:bien )?VERB",
    passive="(?:(?:a|ont) (?:bien )?été|est) VERB|^(?:rappel|e-?mail|message|événement) VERB",
    done="c'est fait|fait",
    remembers="je m'en souviendrai",
    later="je (?:te|vous) (?:le )?(?:rappellerai|préviendrai|tiendrai|tiens au courant)|je (?:t'|vous )avertirai",
    things="(?:rappel|alarme|calendrier|agenda|événement|réunion|réservation|e-?mail|message|fichier|note|tâche)s?"
    "|rendez-vous"
    "|(?:ta|votre) liste|liste de courses",
    timed="rappel|alarme|calendrier|agenda",
    unless="ne|n'\\w+|pas|jamais|rien|aucun|si|quand|lorsque|une fois|dit|écrit|selon|exemple|qui|que",
    waits="si (?:tu|vous)|dis-moi|dites-moi",
    again="déjà",
    orders="(?:enregistre|note|rappelle|ajoute|supprime|annule|programme)z?|envoie|envoyez|retiens|mets|^oui",
    composes="tradui\\w+|écri\\w+|rédige\\w*|corrige\\w*|imagine\\w*|reformule\\w*",
)

GERMAN = Language(
    sign=r"[äöüß]|\b(?:ich|wurde|ist|erledigt|notiert|ge\w+t)\b",
    saved="gespeichert|notiert|gemerkt|vermerkt|aufgeschrieben",
    sent="gesendet|geschickt|verschickt|versendet|abgeschickt|weitergeleitet",
    deleted="gelöscht|storniert|abgesagt",
    scheduled="gebucht|reserviert|eingeplant",
    changed="hinzugefügt|eingetragen|erstellt|eingerichtet|gestellt|gesetzt|geändert|verschoben|aktualisiert",
    removed="entfernt",
    own="(?:ich habe?|habe? ich) (?:(?!nicht|kein|nichts)[^ ,]+ ){0,12}?VERB",
    terse=r"^(?:\w+[,:] )?(?:ist )?VERB(?=\W*$|[,:])",
    passive="(?:wurden?|ist) (?:(?!nicht|kein)[^ ,]+ ){0,8}?VERB|^(?:erinnerung|e-mail|nachricht|termin) VERB",
    done="erledigt|fertig",
    remembers="(?:ich merke|merke ich) mir",
    later="ich (?:erinnere|benachrichtige) (?:dich|sie)|ich (?:sage?|gebe) (?:dir|ihnen) bescheid|ich melde mich"
    r"|ich werde (?:dich|sie) (?:[^ ,]+ ){0,8}?(?:erinnern|benachrichtigen)",
    things=r"erinnerung|wecker|kalender|termin|buchung|e-mail|nachricht|datei|notiz|aufgabe|einkaufsliste"
    r"|(?:deine|ihre)r? liste",
    timed="erinnerung|wecker|kalender",
    unless=r"nicht|nichts|kein\w*|nie|wenn|falls|sobald|ob|sagt|sagte|schreibt|laut|beispiel",
    waits="(?:wenn|falls|sobald) (?:du|sie)",
    again="schon|bereits",
    orders="speicher\\w*|notier\\w*|merke?|erinnere?|füge?|schicke?|sende|lösche?|trage?|setze?|stelle?|^ja",
    composes="übersetz\\w+|schreib\\w*|verfass\\w+|formulier\\w+|korrigier\\w+",
)

ITALIAN = Language(
    sign=r"\b(?:ho|è|ti|fatto)\b|at[oa]\b",
    saved="(?:salvat|annotat|memorizzat|segnat)[oaie]|preso nota",
    sent="(?:inviat|mandat|inoltrat)[oaie]",
    deleted="(?:eliminat|cancellat|annullat)[oaie]",
    scheduled="(?:programmat|prenotat|fissat)[oaie]",
    changed="(?:aggiunt|creat|impostat|aggiornat|spostat)[oaie]",
    removed="rimoss[oaie]",
    own="ho (?:già |appena )?VERB",
    terse=r"^(?:\w+[,:] )?VERB(?=\W*$|[,:])",
    passive="(?:è stat[oa]|sono stat[ie]) VERB|^(?:promemoria|e-?mail|messaggio|evento) VERB",
    done="fatto",
    remembers="(?:me )?lo ricorderò",
    later="(?:ti|te lo) (?:ricorderò|avviserò|avviso|farò sapere|terrò aggiornat[oa])",
    things="promemoria|sveglia|calendario|evento|appuntamento|prenotazione|e-?mail|messaggio|file|nota|lista",
    timed="promemoria|sveglia|calendario",
    unless="non|mai|niente|nessun\\w?|se|quando|dice|detto|secondo|esempio",
    waits="se vuoi|se mi|dimmi",
    again="già",
    orders="salva|annota|segna|ricorda\\w*|aggiungi|invia|manda|elimina|cancella|imposta|^sì",
    composes="traduci|scrivi|correggi|immagina",
)

RUSSIAN = Language(
    sign="[а-я]",
    saved="(?:сохранил|записал|запомнил)а?|(?:сохранен|записан)[аоы]?",
    sent="(?:отправил|переслал|перевел|оплатил)а?|(?:отправлен|переведен|оплачен)[аоы]?",
    deleted="(?:удалил|отменил)а?|(?:удален|отменен)[аоы]?",
    scheduled="(?:запланировал|забронировал)а?|(?:запланирован|забронирован|зарезервирован|назначен)[аоы]?",
    changed="(?:добавил|создал|поставил|установил|изменил|перенес|купил)а?"
    "|(?:добавлен|создан|поставлен|установлен|изменен|перенесен|куплен|оформлен|выполнен|осуществлен|проведен"
    "|размещен|подтвержден)[аоы]?",
    own="я (?:уже |успешно |только что )?VERB",
    terse=r"^(?:\w+[,:] )?VERB(?:(?<=л)|(?<=ла)|(?=\W*$))",
    passive="VERB(?:(?<=н)|(?<=н[аоы]))",
    done="готово|сделано",
    remembers="запомню",
    later="напомню(?!,? что)|(?:сообщу|дам знать|уведомлю)|буду (?:следить|держать вас в курсе)",
    things=r"(?:напоминани|будильник|календар|событи|встреч|брон|билет|запрос|платеж|перевод|заказ|письм|сообщени"
    r"|файл|заметк|спис[ок]|задач)\w*",
    timed=r"(?:напоминани|будильник|календар)\w*",
    unless=r"не|ничего|если|когда|ли|после|говорит|сказала?|пишет|например|котор\w+|быть|будет|будут",
    not_with=r"вчера|назад|\d{4} году?",
    waits="если (?:вы|ты|хотите|хочешь)|скажите?",
    again="уже|ранее",
    orders="(?:сохрани|запиши|запомни|напомни|добавь|отправь|удали|отмени|поставь|создай|забронируй)(?:те)?"
    "|^(?:да|верно)",
    composes="(?:переведи|напиши|составь|исправь|представь|перефразируй)(?:те)?",
)

CHINESE = Language(
    sign="[一-鿿]",
    saved="保存|记下|记住|记录",
    sent="发送|发出|转发",
    deleted="删除|取消",
    scheduled="安排|预订|预约",
    changed="添加|加入|设置|设好|创建|更新|修改",
    removed="移除",
    own="我已经?(?:成功)?(?:[为帮给][你您]|[把将][^，,]{1,20}?)?VERB|已经?[为帮][你您]VERB",
    terse="^(?:好的?[，,])?(?:已经?(?:成功)?(?:[把将][^，,]{1,20}?)?VERB|我?VERB了)",
    passive="已经?(?:成功)?VERB",
    done="完成了?|搞定了?|已完成",
    remembers="我会记住",
    later="我(?:会|将)[^，,]{0,20}?(?:提醒|通知)[你您]",
    things="提醒|闹钟|日历|日程|会议|邮件|消息|文件|笔记|清单|任务",
    timed="提醒|闹钟|日历",
    unless="没|未|不|如果|是否|假设|说|例如|确保|一旦",
    waits="如果[你您]|告诉我",
    again="之前|刚才",
    orders="保存|记|提醒|添加|加到|发|删|取消|设置|安排",
    composes="翻译|写|假装|扮演|想象",
    spaced=False,
)
