package io.stampede.benchmarks.entities;

import io.stampede.StampedeSafe;
import java.util.List;
import org.springframework.cache.annotation.Cacheable;

/** The methods that {@link Entities} calls, as Stampede caches them and as Spring does. */
interface Library {

    Book book(long key);

    List<Book> shelf(long key);

    class SafeLibrary implements Library {

        private final BookRepository books;

        SafeLibrary(BookRepository books) {
            this.books = books;
        }

        @Override
        @StampedeSafe(name = "books", ttl = "${catalog.ttl}")
        public Book book(long key) {
            return books.book(key);
        }

        @Override
        @StampedeSafe(name = "shelves", ttl = "${catalog.ttl}")
        public List<Book> shelf(long key) {
            return books.shelf(key);
        }
    }

    class PlainLibrary implements Library {

        private final BookRepository books;

        PlainLibrary(BookRepository books) {
            this.books = books;
        }

        @Override
        @Cacheable("books")
        public Book book(long key) {
            return books.book(key);
        }

        @Override
        @Cacheable("shelves")
        public List<Book> shelf(long key) {
            return books.shelf(key);
        }
    }
}
