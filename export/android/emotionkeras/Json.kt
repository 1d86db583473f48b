package emotionkeras

import org.json.JSONArray
import org.json.JSONObject

internal fun <T> JSONArray.items(get: JSONArray.(Int) -> T): List<T> = List(length()) { get(this, it) }

internal fun JSONObject.keyList(): List<String> = keys().asSequence().map { it.toString() }.toList()
