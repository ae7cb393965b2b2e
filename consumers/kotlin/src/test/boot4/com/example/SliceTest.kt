package com.example

import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest

@WebFluxTest
class SliceTest : Slice()
