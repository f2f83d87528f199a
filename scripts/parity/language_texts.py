"""A voice for each of Kokoro's languages, and everyday sentences written for this check."""

TEXTS = {
    "en": (
        "bf_emma",
        "The library closes early on Friday, so bring the books back before lunch.",
        "My brother paid $18.40 for a kettle that broke after 3 days.",
        "Could you tell me where the nearest station is?",
        "It rained all night, and in the morning the river was over the bridge.",
    ),
    "es": (
        "ef_dora",
        "La biblioteca cierra temprano el viernes, así que devuelve los libros antes de comer.",
        "Mi hermano pagó 25 € por una lámpara que se rompió a los 3 días.",
        "¿Podría decirme dónde está la estación más cercana?",
        "Llovió toda la noche, y por la mañana el río pasaba por encima del puente.",
    ),
    "fr": (
        "ff_siwis",
        "La bibliothèque ferme tôt le vendredi, alors rapporte les livres avant midi.",
        "Mon frère a payé 25 € pour une lampe qui est tombée en panne après 3 jours.",
        "Pourriez-vous me dire où se trouve la gare la plus proche ?",
        "Il a plu toute la nuit, et le matin la rivière passait sur le pont.",
    ),
    "hi": (
        "hf_alpha",
        "आज मौसम बहुत अच्छा है, इसलिए हम बाहर घूमने जा रहे हैं।",
        "मेरे भाई ने कल एक नई किताब खरीदी।",
        "क्या आप मुझे बता सकते हैं कि स्टेशन कहाँ है?",
        "रात भर बारिश हुई और सुबह नदी में बहुत पानी था।",
    ),
    "it": (
        "if_sara",
        "La biblioteca chiude presto il venerdì, quindi riporta i libri prima di pranzo.",
        "Mio fratello ha pagato 25 € per una lampada che si è rotta dopo 3 giorni.",
        "Potrebbe dirmi dove si trova la stazione più vicina?",
        "Ha piovuto tutta la notte, e la mattina il fiume passava sopra il ponte.",
    ),
    "ja": (
        "jf_alpha",
        "図書館は金曜日に早く閉まるので、昼までに本を返してください。",
        "兄は2,500円で新しい時計を買いましたが、3日で壊れました。",
        "一番近い駅はどこにあるか教えていただけますか。",
        "一晩中雨が降って、朝には川の水が橋を越えていました。",
    ),
    "pt": (
        "pf_dora",
        "A biblioteca fecha cedo na sexta-feira, então devolva os livros antes do almoço.",
        "Meu irmão pagou R$ 25 por uma lâmpada que quebrou depois de 3 dias.",
        "Você poderia me dizer onde fica a estação mais próxima?",
        "Choveu a noite toda, e de manhã o rio passava por cima da ponte.",
    ),
    "zh": (
        "zf_xiaoxiao",
        "图书馆星期五很早就关门，请在午饭前把书还回来。",
        "我哥哥花了250元买了一台电脑，可是3天以后就坏了。",
        "请问最近的火车站在哪里？",
        "昨天晚上一直下雨，早上河水已经超过了那座桥。",
    ),
}
