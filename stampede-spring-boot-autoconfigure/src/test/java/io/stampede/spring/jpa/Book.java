package io.stampede.spring.jpa;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderBy;
import jakarta.persistence.PreUpdate;
import jakarta.persistence.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** An entity with one lazy relation of each common kind. */
@Entity
public class Book {

    static final AtomicInteger PRE_UPDATES = new AtomicInteger();

    @Id
    @GeneratedValue
    public Long id;

    @Version
    public Integer version;

    private String title;

    public Size size = new Size();

    @ManyToOne(
            fetch = FetchType.LAZY,
            cascade = {CascadeType.PERSIST, CascadeType.MERGE})
    public Author author;

    @OneToMany(mappedBy = "book", cascade = CascadeType.ALL, orphanRemoval = true)
    @OrderBy("heading")
    public List<Chapter> chapters = new ArrayList<>();

    @ElementCollection
    public Set<String> tags = new HashSet<>();

    @ElementCollection
    public Map<String, String> notes = new HashMap<>();

    public String getTitle() {
        return title;
    }

    public void setTitle(String title) {
        this.title = title;
    }

    void add(String heading) {
        Chapter chapter = new Chapter();
        chapter.book = this;
        chapter.heading = heading;
        chapters.add(chapter);
    }

    List<String> headings() {
        return chapters.stream().map(chapter -> chapter.heading).toList();
    }

    @PreUpdate
    void countPreUpdate() {
        PRE_UPDATES.incrementAndGet();
    }

    @Embeddable
    public static class Size {
        public int pages;
    }

    @Entity(name = "Chapter")
    public static class Chapter {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        public Long id;

        public String heading;

        @JsonIgnore
        @ManyToOne(fetch = FetchType.LAZY, cascade = CascadeType.MERGE)
        public Book book;
    }

    @Entity(name = "Author")
    @JsonIgnoreProperties("hibernateLazyInitializer")
    public static class Author {
        @Id
        @GeneratedValue
        private Long id;

        private String name;

        @ManyToOne(fetch = FetchType.LAZY, cascade = CascadeType.PERSIST)
        private Author teacher;

        protected Author() {}

        Author(String name, Author teacher) {
            this.name = name;
            this.teacher = teacher;
        }

        public Long getId() {
            return id;
        }

        public String getName() {
            return name;
        }

        public void setName(String name) {
            this.name = name;
        }

        public Author getTeacher() {
            return teacher;
        }
    }
}
