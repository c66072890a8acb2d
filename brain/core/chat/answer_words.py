"""The words of which a plain answer is made, with a language to each line. Case, accents and punctuation do not count.

No phrase may say more than yes or no: "delete it" or "save it" could be a change to what a card proposes.
"""

PLAIN = {
    "yes": """yes, y, yeah, yep, yup, ok, okay, sure, approve, approved, allow, allow it, confirm, confirmed,
        once, allow once, go ahead, do it, proceed, accept, of course, 👍, ✅, 👌, ✔, ☑, 🆗, +1, نعم, أجل, ايوه,
        ايوا, أيوة, موافق, موافقة, أوافق, تمام, حسنا, طيب, اوكي, sí, vale, claro, de acuerdo, adelante, oui,
        d'accord, vas-y, ja, jawohl, einverstanden, sim, va bene, certo, да, хорошо, давай, так, tak, evet, tamam,
        ano, igen, kyllä, ναι, כן, بله, آره, हाँ, हां, जी हाँ, ठीक है, 是, 是的, 好, 好的, 可以, 同意, 批准, はい,
        ええ, 네, 예, 응, ya, iya, có, vâng, ใช่, ตกลง""",
    "always": """always, allow always, always allow, approve always, دائما, siempre, toujours, immer,
        sempre, altijd, всегда, завжди, zawsze, her zaman, תמיד, همیشه, हमेशा, 总是, 始终, 常に, 항상, selalu""",
    "no": """no, n, nope, nah, deny, denied, reject, decline, don't, do not, don't do it, cancel, 👎, ❌, ✖,
        🚫, ⛔, لا, كلا, رفض, أرفض, non, nein, não, nee, nej, nei, нет, ні, nie, hayır, ne, nem, ei, όχι, לא, نه,
        नहीं, 不, 不要, 不行, 否, 拒绝, いいえ, 아니요, 아니, tidak, không, ไม่""",
}

_VERBS = ("send", "run", "do", "post", "book", "install")
_THINGS = ("it", "them", "that", "this", "them all", "all", "all of them")
_REQUESTS = [f"{verb} {thing}" for verb in _VERBS for thing in _THINGS if (verb, thing) != ("do", "all")]
_REFUSALS = [f"{negation} {request}" for negation in ("don't", "do not") for request in (*_VERBS, *_REQUESTS)]
_PRAISE = [f"{it}{seems} {good}" for it in ("", "that ", "it ") for seems in ("looks", "sounds") for good in
           ("good", "great", "fine", "perfect", "ok", "right", "good to me")]  # fmt: skip

FULLER = {
    "yes": f"""{", ".join(_REQUESTS + _PRAISE)}, go for it, go on, go ahead and send it, go ahead with it, let's do it,
        let's go, please do, ship it, lgtm, all good, good to go, perfect,
        great, fine, alright, all right, absolutely, definitely, certainly, sure thing, yea, yes to all, yes to both,
        approve all, allow all, approve it, I approve, agreed, I agree, that's fine, that's good, that's great,
        that's perfect, that's right, that works, works for me, fine by me, no problem, sounds like a plan, 💯,
        أرسلها, أرسله, أرسل, ابعتها, ابعته, نفذ, نفذها, افعلها, ممتاز, يبدو جيدا, تبدو جيدة, أكيد, بالتأكيد, يلا, ماشي,
        توكل على الله, نعم للكل, نعم للجميع, موافق على الكل, لا مانع, لا بأس,
        envíalo, envíala, mándalo, mándala, hazlo, dale, perfecto, está bien, se ve bien, suena bien, me parece bien,
        por supuesto, sí a todo,
        envoie, envoie-le, envoie-la, envoyez-le, fais-le, allez-y, parfait, c'est bon, c'est parfait, ça me va,
        ça marche, très bien, bien sûr, oui à tout,
        schick es, schick es ab, schick sie ab, sende es, abschicken, mach das, mach es, leg los, passt, perfekt,
        sieht gut aus, klingt gut, in Ordnung, alles klar, ja zu allem,
        envia, pode enviar, pode mandar, manda, pode ser, vai em frente, perfeito, está bom, parece bom, sim para tudo,
        invialo, inviala, mandalo, fallo, procedi, vai pure, perfetto, mi sembra buono, d'accordo, sì a tutto,
        verstuur maar, stuur maar, doe maar, prima, akkoord, ziet er goed uit, klinkt goed, ja op alles,
        skicka, skicka det, kör på, ser bra ut, låter bra, ja till allt, send det, ser godt ud, gør det, høres bra ut,
        отправляй, отправь, делай, отлично, конечно, ок, выглядит хорошо, звучит хорошо, всё верно, да на всё,
        надсилай, надішли, добре, чудово, гаразд, виглядає добре, так на все,
        wyślij, wyślij to, zrób to, dobrze, jasne, zgoda, wygląda dobrze, brzmi dobrze, tak na wszystko,
        gönder, yap, olur, harika, iyi görünüyor, devam et, hepsine evet,
        pošli to, udělej to, dobře, souhlasím, vypadá to dobře, ano na vše,
        küldd el, csináld, rendben, mehet, jól néz ki, igen mindenre,
        joo, lähetä, lähetä se, tee se, sopii, näyttää hyvältä, kyllä kaikkeen,
        στείλε το, στείλ' το, κάν' το, εντάξει, τέλεια, φαίνεται καλό, ναι σε όλα,
        שלח, תשלח, תשלח את זה, קדימה, בסדר, מעולה, סבבה, נראה טוב, נשמע טוב, כן להכל,
        بفرست, بفرستش, انجام بده, باشه, خوبه, عالیه, بله به همه,
        भेज दो, भेज दीजिए, कर दो, बढ़िया, अच्छा लग रहा है, सबके लिए हाँ,
        发吧, 发送, 发送吧, 发出去吧, 好啊, 好吧, 行, 没问题, 看起来不错, 就这样, 全部同意, 發吧, 發送, 沒問題,
        送って, 送ってください, 送信して, やって, いいですね, いいよ, どうぞ, 了解, オッケー, 全部はい,
        보내, 보내줘, 보내 주세요, 해줘, 좋아, 좋아요, 좋습니다, 진행해, 모두 승인,
        kirim, kirim saja, kirimkan, lanjutkan, oke, boleh, setuju, sudah bagus, ya untuk semua,
        gửi đi, làm đi, được, đồng ý, ổn rồi, đồng ý tất cả,
        ส่งเลย, ทำเลย, โอเค, ได้เลย, ดูดี""",
    "always": "from now on",
    "after a yes": "go, send, do, all, good",
    "no": f"""{", ".join(_REFUSALS)},
        no way, not now, not yet, never mind, nevermind, forget it, leave it, skip it, cancel it, cancel that, no stop,
        rather not, I'd rather not, better not, absolutely not, of course not, none, none of them, no to all, deny all,
        لا ترسل, لا ترسلها, لا ترسله, لا تفعل, لا تنفذ, إلغاء, ليس الآن, بلاش, لا للكل,
        no lo envíes, no la envíes, no lo mandes, no lo hagas, ahora no, mejor no, déjalo, ninguno,
        ne l'envoie pas, n'envoie pas, ne le fais pas, pas maintenant, laisse tomber, surtout pas, aucun,
        nicht senden, nicht abschicken, schick es nicht, schick es nicht ab, lass es, lieber nicht, jetzt nicht,
        não envie, não envia, não mande, não faça isso, agora não, melhor não,
        non inviarlo, non inviarla, non mandarlo, non farlo, non ora, lascia stare,
        niet versturen, niet doen, laat maar, liever niet, skicka inte, skicka inte det, inte nu, ikke send det,
        не отправляй, не надо, не нужно, не сейчас, отмена, не надсилай, не треба,
        nie wysyłaj, nie wysyłaj tego, nie rób tego, nie teraz, gönderme, yapma, iptal, şimdi değil,
        neposílej, neposílej to, ne küldd el, älä lähetä, älä lähetä sitä, μην το στείλεις, όχι τώρα,
        אל תשלח, אל תשלח את זה, לא עכשיו, نفرست, نفرستش, الان نه, मत भेजो, मत करो, अभी नहीं,
        别发, 不要发, 不要发送, 不用, 不用了, 算了, 取消, 別發, 送らないで, 送らないでください, やめて, だめ,
        보내지 마, 보내지 마세요, 하지 마, 취소, jangan, jangan kirim, jangan dikirim, batal, đừng gửi, thôi,
        ไม่ต้องส่ง, อย่าส่ง, ยกเลิก""",
}
# A yes that tells Wolfeel to act, and so cannot be a mere nod at its last reply. Each is also listed above.
ORDERS = f"""{", ".join(_REQUESTS)}, approve, approved, allow, allow it, allow once, approve it, I approve, approve all,
    allow all, go ahead, go ahead and send it, go ahead with it, أرسلها, أرسله, ابعتها, ابعته, نفذها, envíalo, envíala,
    mándalo, mándala, hazlo, envoie-le, envoie-la, envoyez-le, fais-le, schick es, schick es ab, schick sie ab,
    sende es, abschicken, mach es, pode enviar, pode mandar, invialo, inviala, mandalo, fallo, verstuur maar,
    stuur maar, skicka det, send det, отправляй, отправь, надсилай, надішли, wyślij, wyślij to, gönder, pošli to,
    küldd el, lähetä se, στείλε το, תשלח, תשלח את זה, بفرستش, भेज दो, 发吧, 发送吧, 發吧, 送って,
    送ってください, 보내줘, kirim saja, kirimkan, gửi đi, ส่งเลย"""
# In a reply, these offer something that such a yes could be meant for. They only ever make a card show again.
OFFERS = r"""(?ix) draft | let\ me\ know | if\ you | just\ say | tell\ me | \bI\ (?:can|could)\b | happy\ to
    | مسودة | إذا\ أردت | يمكنني | borrador | si\ quieres | puedo | brouillon | si\ (?:tu|vous) | je\ peux | entwurf
    | wenn\ (?:du|sie) | ich\ kann | rascunho | bozza | posso | черновик | могу | 草稿 | 下書き | 초안"""
# Two refusals that together are none.
DOUBLE_NEGATIVES = r"(?:dont|do not) (?:deny|reject|decline|cancel|skip|leave|forget)|不要? ?(?:拒绝|取消)|jangan batal"

COURTESIES = """please, pls, thanks, thank you, thanks a lot, thank you very much, many thanks, thx, ty, cheers, 🙏, 😊,
    🙂, ❤, من فضلك, لو سمحت, شكرا, شكرا لك, شكرا جزيلا, por favor, gracias, muchas gracias, s'il vous plaît,
    s'il te plaît, merci, merci beaucoup, bitte, danke, danke schön, vielen Dank, gerne, per favore, grazie, obrigado,
    obrigada, graag, bedankt, dank je, tack, takk, пожалуйста, спасибо, будь ласка, дякую, proszę, dzięki, dziękuję,
    lütfen, teşekkürler, prosím, díky, děkuji, köszönöm, kiitos, ευχαριστώ, παρακαλώ, בבקשה, תודה, لطفا, ممنون, مرسی,
    धन्यवाद, शुक्रिया, 谢谢, 謝謝, お願いします, ありがとう, ありがとうございます, 감사합니다, 고마워,
        terima kasih, tolong,
    cảm ơn, ขอบคุณ, ครับ, ค่ะ"""

# From one to five. Portuguese "um" is left out, since in English it is a hesitation.
CARDINALS = """one واحد uno un eins один, two اثنان اثنين dos deux zwei dois due два,
    three ثلاثة tres trois drei tre три,
    four أربعة cuatro quatre vier quatro quattro четыре, five خمسة cinco cinq fünf cinque пять"""
ORDINALS = """first 1st الأول الأولى primero primera premier première erste ersten primeiro primo eerste первый первое
    第一个, second 2nd الثاني الثانية segundo segunda deuxième zweite zweiten secondo tweede второй второе 第二个,
    third 3rd الثالث الثالثة tercero tercera troisième dritte dritten terceiro terzo derde третий третье 第三个,
    fourth 4th الرابع cuarto quatrième vierte quarto, fifth 5th الخامس quinto cinquième fünfte"""
# For choosing among numbered calls.
CHOOSING = {
    "last": "last, الأخير, الأخيرة, último, última, dernier, dernière, letzte, letzten, последний, 最后一个",
    "and": "and, plus, +, و, y, et, und, e, en, och, og, и, і, i, ve, és, και, ו, और, 和, と, 와, 과, dan, và, และ",
    "only": """only, just, فقط, بس, solo, solamente, seulement, juste, nur, só, apenas, soltanto, alleen, bara, только,
        тільки, лише, tylko, sadece, jen, csak, vain, μόνο, רק, केवल, सिर्फ, 只, 只要, だけ, のみ, 만, hanya,
        saja, chỉ, แค่""",
    "all": """all, all of them, everything, الكل, كلها, الجميع, todo, todos, todas, tout, tous, toutes, alle,
        alles, tudo,
        tutto, tutti, alla, allt, все, усі, wszystko, wszystkie, hepsi, vše, mind, kaikki, όλα, הכל, همه, सब,
        全部, 모두,
        semua, tất cả, ทั้งหมด""",
    "both": "both, both of them, كلاهما, ambos, les deux, beide, entrambi, оба",
    "but": "but",
    "except": """but not, except, except for, apart from, other than, إلا, ما عدا, عدا, باستثناء, menos, excepto, salvo,
        sauf, außer, exceto, tranne, behalve, utom, кроме, крім, oprócz, kromě, kivéve, paitsi, εκτός από, חוץ מ, به جز,
        除了, kecuali, trừ, ยกเว้น""",
    "to": "to, through, إلى, bis",
    "the": "the, number, numbers, رقم, el, la, los, le, les, das, den, die, der, il, número, numéro, nummer, номер",
    "do": "yes to, send, run, do, allow, approve",
}
