package emotionkeras

import java.io.File
import org.json.JSONArray
import org.json.JSONObject

/**
 * Lets tests/devices/test_kotlin.py run the platform-free code on a desktop JVM.
 *
 * Each input line holds a text. LiteRT has no desktop Java build, so a line that wants a result
 * also holds the network's scores for each window. Any other window is an error.
 */
fun main(arguments: Array<String>) {
    val model = ModelFile(File(arguments[0]).readBytes())
    val output = System.out.bufferedWriter()
    System.`in`.bufferedReader().forEachLine { line ->
        val request = JSONObject(line)
        val text = request.getString("text")
        val reply = JSONObject().put("ids", JSONArray(model.tokenizer.encode(text).ids))
        request.optJSONObject("windows")?.let { windows ->
            val predictor =
                Predictor(model) { ids ->
                    val scores = windows.getJSONArray(ids.joinToString(" "))
                    scores.items { getDouble(it).toFloat() }.toFloatArray()
                }
            val result = predictor.predict(text)
            reply.put("predicted", result.predicted)
            reply.put("text_status", result.textStatus.name.lowercase())
            result.scores.forEach { (label, score) -> reply.put("score_$label", score.toDouble()) }
        }
        output.appendLine(reply.toString())
    }
    output.flush()
}
