"""Model-labelled messages that seldom share a word with what they need. The thresholds were set on these."""

# a fact | messages that need it
FACTS = """
I'm vegetarian|What should I cook for dinner?|Find me a good steakhouse|Was soll ich heute Abend kochen?
I am allergic to peanuts|Is this satay recipe safe for me?|¿Tengo alguna alergia?
My car is a 2016 Toyota Corolla|Which tyres should I buy?|When is the vehicle due for an oil change?|ما نوع سيارتي؟
My daughter Mila is seven|What birthday present would my kid like?|Wie alt ist meine Tochter?
I take metformin for diabetes|What medication am I on?|Is my blood sugar reading ok?
We have a labrador called Bruno|Find a vet nearby|How often should the dog be walked?
I work as a nurse at the city hospital|What is my job again?|Write my CV
I prefer aisle seats on planes|Book me a flight to Rome|Réserve un vol pour Paris
The wifi router is in the hall cupboard|The internet is down|How do I restart the modem?
My landlord is Mr Okafor|Who do I pay the rent to?|Write to the owner of my apartment about the leak
I play the cello|Which instrument do I practise?|Suggest some sheet music
I support Arsenal|Who won the football match?|Did my team win?
I don't drink alcohol|Which wine goes with fish?|Suggest a cocktail
My bank is Monzo|How do I get a new debit card?
I am training for a marathon in April|Plan my running for this week|我应该买什么跑鞋?
The server runs Debian 12|How do I install nginx on my linux box?
My wife is called Hana|Get flowers for my spouse|ما اسم زوجتي؟
I am learning Japanese|Give me a language lesson|Quiz me on kanji
I drink my coffee black|Order me an espresso
I live in Lisbon|Which city is my home in?|What are the holidays in Portugal?
My dentist is Dr Weiss|I have a toothache
I grow tomatoes on the balcony|When should I water the plants?
I love science fiction novels|Recommend a book
My left knee was operated on in 2024|Which exercises are safe after my surgery?
"""
# a message | the skill that it needs
SKILLS = """
Will I need a coat in Oslo on Friday?|weather
Wie wird das Wetter morgen?|weather
هل ستمطر غدا؟|weather
Is it going to be sunny at the weekend?|weather
Did the landlord write back to me?|mail
¿Tengo correos nuevos?|mail
Drop Sam a line saying I'm late|mail
Am I busy on Tuesday afternoon?|calendar
Qu'est-ce que j'ai comme rendez-vous demain ?|calendar
Put lunch with Ana in for noon on Monday|calendar
We're out of milk and eggs, jot that down|lists
Füge Brot zur Einkaufsliste hinzu|lists
Nudge me at five to take the bins out|automations
ذكرني غدا بالاتصال بأمي|automations
Stop the thing you send me each morning|automations
How much did I spend in total according to this table?|spreadsheets
Plot sales by month|charts
Haz un gráfico de barras con estos datos|charts
Put together a few slides on solar power|presentations
Shrink this photo|images
Draw me a cat in a hat|image_generation
Dim the bedroom lamp|home_assistant
Mach das Licht aus|home_assistant
Put on some jazz|spotify
Say that out loud|speaking
What's happening in the world?|feeds
Pack these up into one compressed file|archives
Join these two scans into one document|pdf
Who is the president of Chile now?|web
Busca en internet el precio del oro|web
What is 17.5% of 2340?|calculator
How many days until Christmas?|calculator
Erase what I told you about my salary|memory
How much have you cost me this month?|introspect
Write a cover letter I can print|documents
Are there any open pull requests?|github
"""
NEED_NO_FACT = """
Thanks!
ok
Hello
What time is it?
Remind me tomorrow at 9 to call back
Convert this file to PDF
What is 17 times 23?
Summarise this article
Good night
Yes please
Who was Napoleon?
Make the chart blue
Can you try again?
Check my email
What's the news today?
Delete the second one
How tall is Everest?
شكرا
Translate this into French
I don't know, what do you think?
My mistake, I meant the other one
Tell me a joke
Danke schön
Set a timer for ten minutes
"""
NEED_NO_TOOL = """
Thanks!
ok
Hello
Good night
Yes please
Who was Napoleon?
Can you try again?
How tall is Everest?
شكرا
Translate this into French
I don't know, what do you think?
Tell me a joke
Danke schön
I'm feeling a bit down today
Explain photosynthesis simply
What rhymes with orange?
How do I boil an egg?
That was great
My sister is called Ana
Write a haiku about autumn
"""
