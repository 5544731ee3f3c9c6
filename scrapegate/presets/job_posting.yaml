description: A job advert, by schema.org's JobPosting and the labels that job boards use.

fields:
  title:
    title: true
    anchors:
      - jsonld: JobPosting.title
      - microdata: JobPosting.title
      - meta: og:title
      - {css: h1, not_named: 'logo|site (title|name)|^(nav|footer)$|\bmodal'}
  company:
    anchors:
      - jsonld: JobPosting.hiringOrganization
      - microdata: JobPosting.hiringOrganization
      - label: [Company, Employer]
  identifier:
    anchors:
      - jsonld: JobPosting.identifier.value
      - microdata: JobPosting.identifier.value
      - jsonld: JobPosting.identifier
      - microdata: JobPosting.identifier
      - label: [Job ID, Job reference, Requisition ID]
  locality:
    anchors:
      - jsonld: JobPosting.jobLocation.address.addressLocality
      - microdata: JobPosting.jobLocation.address.addressLocality
  region:
    anchors:
      - jsonld: JobPosting.jobLocation.address.addressRegion
      - microdata: JobPosting.jobLocation.address.addressRegion
  country:
    anchors:
      - jsonld: JobPosting.jobLocation.address.addressCountry
      - microdata: JobPosting.jobLocation.address.addressCountry
  employment_type:
    type: list[text]
    ordered: false
    anchors:
      - jsonld: JobPosting.employmentType
      - microdata: JobPosting.employmentType
  date_posted:
    type: date
    anchors:
      - jsonld: JobPosting.datePosted
      - microdata: JobPosting.datePosted
      - label: [Date posted, Posted on]
  valid_through:
    type: date
    anchors:
      - jsonld: JobPosting.validThrough
      - microdata: JobPosting.validThrough
      - label: Closing date
  # A single figure is both ends of the range.
  salary_min:
    type: money
    anchors:
      - jsonld: JobPosting.baseSalary.value.minValue
      - jsonld: JobPosting.baseSalary.minValue
      - microdata: JobPosting.baseSalary.value.minValue
      - jsonld: JobPosting.baseSalary.value
      - microdata: JobPosting.baseSalary.value
  salary_max:
    type: money
    anchors:
      - jsonld: JobPosting.baseSalary.value.maxValue
      - jsonld: JobPosting.baseSalary.maxValue
      - microdata: JobPosting.baseSalary.value.maxValue
      - jsonld: JobPosting.baseSalary.value
      - microdata: JobPosting.baseSalary.value
  salary_period:
    anchors:
      - jsonld: JobPosting.baseSalary.value.unitText
      - jsonld: JobPosting.baseSalary.unitText
      - microdata: JobPosting.baseSalary.value.unitText
  description:
    anchors:
      - jsonld: JobPosting.description
      - microdata: JobPosting.description
