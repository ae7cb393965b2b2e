package com.example;

import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.util.ArrayList;
import java.util.List;

@Entity
public class Basket {

    @Id
    public long id;

    String owner;

    @ManyToOne(fetch = FetchType.LAZY)
    Product gift;

    @ElementCollection
    List<String> items = new ArrayList<>();
}
