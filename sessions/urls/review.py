from django.urls import path

from sessions.views import review

urlpatterns = [
    path("review", review.queue, name="review"),
    path("sessions/<uuid:uid>/review/comment", review.comment, name="comment"),
    path("sessions/<uuid:uid>/review/comments/<int:seq>", review.resolve, name="resolve-comment"),
    path("sessions/<uuid:uid>/review/verdict", review.verdict, name="verdict"),
    path("sessions/<uuid:uid>/review/request", review.request_review, name="request-review"),
    path("sessions/<uuid:uid>/review/finding", review.judge_finding, name="judge-finding"),
]
