package com.example

import io.stampede.StampedeEvict
import io.stampede.StampedeSafe
import java.util.concurrent.ConcurrentHashMap
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.yield
import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.stereotype.Component
import org.springframework.stereotype.Service
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.RestController

@SpringBootApplication
class Application

data class Product(val id: String, val load: Int, val labels: List<String> = listOf("new"))

/** Counts queries by id, and holds up those of an id that a test has put a gate on. */
@Component
class Database {
    val queries = ConcurrentHashMap<String, Int>()
    val gates = ConcurrentHashMap<String, CompletableDeferred<Unit>>()

    suspend fun query(id: String): Product? {
        val load = queries.merge(id, 1, Int::plus)!!
        gates[id]?.await() ?: yield()
        return if (id == "missing") null else Product(id, load)
    }
}

@Service
class Products(private val database: Database) {

    @StampedeSafe(name = "products", ttl = "1h")
    suspend fun find(id: String): Product? = database.query(id)

    @StampedeSafe(ttl = "1h", key = "#id", unless = "#result < 2")
    suspend fun loadNumber(id: String, ignored: Any): Int = database.query(id)!!.load

    @StampedeEvict(name = "products")
    suspend fun changed(id: String) = yield()

    @StampedeEvict(name = "products", key = "#result.id")
    suspend fun save(product: Product): Product = product.also { yield() }
}

@RestController
class ProductController(private val products: Products) {

    @GetMapping("/products/{id}")
    suspend fun find(@PathVariable id: String) = products.find(id)
}
