package emotionkeras

import java.io.IOException
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.security.MessageDigest
import java.util.zip.ZipInputStream
import org.json.JSONObject

private const val FORMAT_VERSION = 2

/** What a model predicts and how it decides. A single-label model has no thresholds. */
class Card internal constructor(json: JSONObject) {
    val labels: List<String> = json.getJSONArray("labels").items { getString(it) }
    val singleLabel: Boolean = json.getBoolean("single_label")
    val windowLength: Int = json.getInt("window_length")
    val thresholds: Map<String, Float> =
        with(json.getJSONObject("thresholds")) { keyList().associateWith { getDouble(it).toFloat() } }
}

/** The card and the tokenizer that follow the network in a `.tflite` file. */
class ModelFile(bytes: ByteArray) {
    val card: Card
    val tokenizer: Tokenizer

    init {
        val (cardJson, tokenizerJson) =
            try {
                unpack(bytes)
            } catch (cause: Exception) {
                throw IOException(
                    "The file is damaged or is not an emotion-keras model. Export or copy it again.",
                    cause,
                )
            }
        val version = cardJson.getInt("format_version")
        if (version > FORMAT_VERSION) {
            throw IOException(
                "The model has format version $version, and this code reads up to version " +
                    "$FORMAT_VERSION. Copy export/android again from a newer emotion-keras."
            )
        }
        card = Card(cardJson)
        tokenizer = Tokenizer(tokenizerJson)
    }
}

private fun unpack(bytes: ByteArray): Pair<JSONObject, JSONObject> {
    // The ZIP's end record points to its directory, whose first entry points to the network's end.
    val view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
    val networkSize = view.getInt(view.getInt(bytes.size - 6) + 42)
    val files =
        ZipInputStream(bytes.inputStream(networkSize, bytes.size - networkSize)).use { zip ->
            generateSequence { zip.nextEntry }.associate { it.name to zip.readBytes().decodeToString() }
        }
    val card = JSONObject(files.getValue("card.json"))

    val digest = MessageDigest.getInstance("SHA-256").apply { update(bytes, 0, networkSize) }.digest()
    val expected = card.getJSONObject("checksums").getString("network")
    check(digest.joinToString("") { "%02x".format(it) } == expected) {
        "The network does not match its checksum."
    }
    return card to JSONObject(files.getValue("tokenizer.json"))
}
