package io.stampede.spring.jpa;

import io.stampede.Refresh;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import jakarta.persistence.EntityManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.ScrollPosition;
import org.springframework.data.domain.Sort;
import org.springframework.data.domain.Window;
import org.springframework.data.jpa.domain.Specification;
import org.springframework.data.jpa.repository.support.SimpleJpaRepository;
import reactor.core.publisher.Mono;

/** Cached methods that return entities in several shapes, or values that are built from them. */
class Library {

    record Offer(String label, Object item) {}

    /** A mutable value without entities, which counts its copies. */
    record Shelf(List<String> titles) {
        static final AtomicInteger MADE = new AtomicInteger();

        Shelf {
            MADE.incrementAndGet();
        }
    }

    private final EntityManager entities;
    private final AtomicInteger loads = new AtomicInteger();
    private volatile Runnable duringLoad = () -> {};

    Library(EntityManager entities) {
        this.entities = entities;
    }

    /** The number of loads since this was last called. */
    int takeLoads() {
        return loads.getAndSet(0);
    }

    void duringLoad(Runnable action) {
        duringLoad = action;
    }

    private Book load(long id) {
        loads.incrementAndGet();
        Book book = entities.find(Book.class, id);
        duringLoad.run();
        return book;
    }

    @StampedeSafe(name = "titles", staleWhileRevalidate = "1m", refresh = Refresh.CALLER)
    String title(long id) {
        return load(id).getTitle();
    }

    @StampedeSafe(name = "offers")
    Offer offer(long id) {
        return new Offer("new", load(id));
    }

    @StampedeSafe(name = "pages")
    Page<Book> page(long id) {
        return new PageImpl<>(List.of(load(id)));
    }

    @StampedeSafe(name = "uncopied")
    Book uncopied(long id) {
        return load(id);
    }

    /** This entity has no unfetched relation, so Redis can hold it. */
    @StampedeSafe(name = "teachers")
    Book.Author teacher(long id) {
        return entities.find(Book.Author.class, id);
    }

    @StampedeSafe(name = "batches")
    @StampedeBatch
    Map<Long, Book> batch(List<Long> ids) {
        Map<Long, Book> books = new HashMap<>();
        ids.forEach(id -> books.put(id, load(id)));
        return books;
    }

    @StampedeSafe(name = "shelves")
    Shelf shelf(long id) {
        return new Shelf(new ArrayList<>(List.of(load(id).getTitle())));
    }

    @StampedeSafe(name = "captured")
    Offer captured(long id) {
        Book book = load(id);
        return new Offer("later", (Supplier<Book>) () -> book);
    }

    /** Reads the book on the caller's thread, and completes when the signal does. */
    @StampedeSafe(name = "futures", key = "#id")
    CompletableFuture<Book> future(long id, CompletableFuture<?> signal) {
        Book book = load(id);
        return signal.thenApply(ignored -> book);
    }

    @StampedeSafe(name = "elsewhere")
    CompletableFuture<Book> onAnotherThread(long id) {
        return CompletableFuture.supplyAsync(() -> load(id));
    }

    @StampedeSafe(name = "monos")
    Mono<Book> mono(long id) {
        return Mono.fromCallable(() -> load(id));
    }

    @StampedeSafe(name = "windows")
    Window<Book> window(long id) {
        loads.incrementAndGet();
        Specification<Book> byId = (book, query, criteria) -> criteria.equal(book.get("id"), id);
        return new SimpleJpaRepository<Book, Long>(Book.class, entities)
                .findBy(byId, query -> query.sortBy(Sort.by("title")).limit(1).scroll(ScrollPosition.keyset()));
    }
}
